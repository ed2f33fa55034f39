import { z } from 'zod';
import type { Port } from './port';

/** Of one client. */
export const MAX_SUBSCRIPTIONS = 100;

/** `client` is a digest of the caller, the URL and the session id. */
const owner = z.object({ tenant: z.string(), client: z.string() });
/** `own` is the server's URI for the resource, and `uri` the client's. */
const subscription = z.object({ label: z.string(), own: z.string(), uri: z.string() });

/** The resources that clients of `/mcp` with a handshake have subscribed to. A change sends `subscriptions_changed`. */
export const subscriptionsOperations = {
  /** False if the client has too many. */
  add: { input: owner.extend({ ...subscription.shape, user: z.string().nullable() }), output: z.boolean() },
  remove: { input: owner.extend({ uri: z.string() }), output: z.null() },
  /** Lists them, and keeps them for another hour. */
  renew: { input: owner, output: z.array(subscription) },
};
export type SubscriptionsPort = Port<typeof subscriptionsOperations>;
