import { z } from 'zod';
import type { Port } from './port';

const jwk = z.record(z.string(), z.string());

export const credentialsOperations = {
  /**
   * A source's OAuth access token. `rejected` is a token that the source has just refused, with its
   * `WWW-Authenticate` header. Throws `oauth_required` when an operator must connect the source.
   */
  accessToken: {
    input: z.object({
      tenant: z.string(),
      label: z.string(),
      /** Where the token will be sent. It is refused if the source has moved since the gateway's snapshot. */
      url: z.string().optional(),
      rejected: z.object({ token: z.string(), challenge: z.string().nullable() }).nullable(),
    }),
    output: z.object({ token: z.string(), expires_at: z.string().nullable() }),
  },
  /** The ES256 key that signs call context, and the public keys to publish. Each JWK has `kid` and `alg`. */
  contextKeys: { input: z.object({}), output: z.object({ private_key: jwk, public_keys: z.array(jwk) }) },
};
export type Credentials = Port<typeof credentialsOperations>;
