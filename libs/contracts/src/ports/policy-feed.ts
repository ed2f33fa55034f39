import { z } from 'zod';
import { apiToolsSchema } from '../openapi-source';
import { snapshotSchema } from '../snapshot';
import { toolMemorySchema } from '../source-policy';
import type { Port } from './port';

/** The name under which a source's instructions are reported and remembered among its tools. No tool has it. */
export const INSTRUCTIONS_NAME = '';

export const policyFeedOperations = {
  /** Reads the database, and so confirms the snapshots of every tenant that it does not list. */
  changes: {
    input: z.object({ since: z.number().nullable() }),
    /** `tenants`: those changed or deleted after `since`, each with its last change; none when `since` is null. */
    output: z.object({
      revision: z.number(),
      tenants: z.array(z.object({ tenant: z.string(), revision: z.number() })),
    }),
  },
  /** `key_hash` may also be an `issuerLookup`. Null for a key or issuer that is unknown or revoked. */
  snapshot: { input: z.object({ key_hash: z.string() }), output: snapshotSchema.nullable() },
  /**
   * Tells what a source lists. The first report is accepted whole; later ones only note what differs. `error` is why
   * the listing failed, in answer to a `catalog_wanted` notice.
   */
  reportCatalog: {
    input: z.object({
      tenant: z.string(),
      label: z.string(),
      /** `definition` is JSON text. That of `INSTRUCTIONS_NAME` is `{ instructions }`. */
      tools: z.array(z.object({ name: z.string(), fingerprint: z.string(), definition: z.string() })),
      error: z.string().nullable(),
      /** Whether it was listed with a request's own headers. */
      personal: z.boolean().optional(),
      /** The source's generation when it was listed. A report from an earlier one than the present is ignored. */
      generation: z.number().optional(),
    }),
    output: toolMemorySchema,
  },
  /** The tools of an OpenAPI source as they are now. Null if `known` is their digest. */
  apiTools: {
    input: z.object({ tenant: z.string(), label: z.string(), known: z.string().nullable() }),
    output: apiToolsSchema.nullable(),
  },
  /** Tells that requests have just come with these keys. */
  keysUsed: { input: z.object({ ids: z.array(z.string()) }), output: z.null() },
};
export type PolicyFeed = Port<typeof policyFeedOperations>;

/** Sent to every gateway after the transaction commits. A notice may be lost. */
export const noticeSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('policy_changed'), tenant: z.string(), revision: z.number() }),
  z.object({ type: z.literal('approval_changed'), tenant: z.string(), approval_id: z.string() }),
  z.object({ type: z.literal('pause_changed'), id: z.string() }),
  z.object({ type: z.literal('subscriptions_changed'), client: z.string() }),
  /** Asks a gateway that may start this command to list its tools and report them. */
  z.object({ type: z.literal('catalog_wanted'), tenant: z.string(), label: z.string(), command: z.string() }),
  /** Asks the gateways that serve these runs whether their clients are still connected. `asked_at` is the database's time, in ms. */
  z.object({ type: z.literal('clients_wanted'), run_ids: z.array(z.string()), asked_at: z.number() }),
]);
export type Notice = z.infer<typeof noticeSchema>;

export interface Notices {
  /** Returns the function that unsubscribes. */
  subscribe(listener: (notice: Notice) => void): () => void;
}

/** The Redis channel that carries each notice as JSON. */
export const NOTICE_CHANNEL = 'toolgate:notices:v1';
