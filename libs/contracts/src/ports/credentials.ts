import { z } from 'zod';
import type { Port } from './port';
import { connectedUserSchema } from './user-connections';

const jwk = z.record(z.string(), z.string());

const source = z.object({
  tenant: z.string(),
  label: z.string(),
  /** Where the token will be sent. It is refused if the source has moved since the gateway's snapshot. */
  url: z.string().optional(),
});
const rejected = z.object({ token: z.string(), challenge: z.string().nullable() }).nullable();
const accessToken = z.object({ token: z.string(), expires_at: z.string().nullable() });

export const credentialsOperations = {
  /**
   * A source's OAuth access token. `rejected` is a token that the source has just refused, with its
   * `WWW-Authenticate` header. Throws `oauth_required` when an operator must connect the source.
   */
  accessToken: {
    input: source.extend({ rejected }),
    output: accessToken,
  },
  /** The token of a user's own connection, with that connection's id. Without one, why not, and the path of a link. */
  userToken: {
    input: source.extend({
      rejected,
      owner: connectedUserSchema,
      /** Of the asker's snapshot. It is never given an answer that was begun for an earlier one, before a revocation. */
      revision: z.number(),
    }),
    output: z.union([
      accessToken.extend({ connection: z.string() }),
      z.object({ problem: z.string(), connect_path: z.string() }),
    ]),
  },
  /** A token in exchange for a verified user's own. Neither is stored. `issuer` is the name of the user's. */
  exchangeToken: {
    input: source.extend({
      subject: z.object({ issuer: z.string(), token: z.string(), type: z.enum(['access_token', 'id_token']) }),
    }),
    output: accessToken,
  },
  /** The ES256 key that signs call context, and the public keys to publish. Each JWK has `kid` and `alg`. */
  contextKeys: { input: z.object({}), output: z.object({ private_key: jwk, public_keys: z.array(jwk) }) },
};
export type Credentials = Port<typeof credentialsOperations>;
