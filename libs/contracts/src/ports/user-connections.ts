import { z } from 'zod';
import { connectionPageSchema, connectionSchema } from '../admin/connections';
import { browserAnswerSchema, visitSchema } from './browser';
import type { Port } from './port';

/** Under the gateway's public URL. */
export const CONNECT_PATH = '/connect/v1';

/** Who vouches for a user: an issuer, by its name and `issuerScope`, or else an app, by its key's name. */
const voucher = z.union([z.object({ issuer: z.string(), scope: z.string() }), z.object({ key: z.string() })]);
export type Voucher = z.infer<typeof voucher>;

/** Whose connection it is. */
export const connectedUserSchema = z.object({ voucher, user: z.string() });
export type ConnectedUser = z.infer<typeof connectedUserSchema>;

const tenant = z.string();

/** With no `user`, all the users of the voucher. */
const owners = connectedUserSchema.partial({ user: true });

export const userConnectionsOperations = {
  /** `path` follows the gateway's public URL. It stores nothing. */
  link: {
    input: z.object({ tenant, label: z.string(), owner: connectedUserSchema, return_url: z.string().optional() }),
    output: z.object({ path: z.string(), expires_at: z.string() }),
  },
  /** A browser has opened a link. */
  open: { input: z.object({ visit: visitSchema, link: z.string() }), output: browserAnswerSchema },
  /** A browser has come back from the source's authorization server. */
  callback: {
    input: z.object({ visit: visitSchema, tenant, label: z.string(), query: z.record(z.string(), z.string()) }),
    output: browserAnswerSchema,
  },
  /** The client ID metadata document for a source. Null unless the gateway's URL is https. */
  clientDocument: {
    input: z.object({ gateway_url: z.string(), tenant, label: z.string() }),
    output: z.record(z.string(), z.unknown()).nullable(),
  },
  confirm: {
    input: z.object({ tenant, owner: connectedUserSchema, confirmation: z.string() }),
    output: connectionSchema,
  },
  list: {
    input: z.object({ tenant, owners, source: z.string().optional(), limit: z.int(), cursor: z.string().optional() }),
    output: connectionPageSchema,
  },
  revoke: { input: z.object({ tenant, owners, id: z.string() }), output: z.null() },
};
export type UserConnectionsPort = Port<typeof userConnectionsOperations>;
