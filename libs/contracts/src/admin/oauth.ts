import { z } from 'zod';
import { invalidField } from '../errors';
import { httpUrlSchema, SECRET_MASK } from './fields';

const printable = z
  .string()
  .trim()
  .max(4096)
  .regex(/^[\x20-\x7e]+$/, 'must be printable ASCII, on one line');

const endpoint = z
  .url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL' })
  .max(2048)
  .refine((url) => !/^[^/]*\/\/[^/]*@|[?#]/.test(url), 'must have no user-info, query or fragment');

const grantType = z.enum(['authorization_code', 'client_credentials']);

const visibleFields = {
  grant_type: grantType.default('authorization_code'),
  /** Absent: the gateway introduces itself by a metadata document or by dynamic registration. */
  client_id: printable.optional(),
  /** The `kid` of assertions signed with `private_key`. */
  key_id: printable.optional(),
  /** Separated by spaces. Absent: what the source asks for. */
  scope: printable.optional(),
  /** The one authorization server to use. Absent: the first that the source names, to which a secret is then bound. */
  issuer: endpoint.optional(),
  /** For client credentials, in place of discovery. */
  token_endpoint: endpoint.optional(),
};

/** A source's `oauth` field. Pass it through `withStoredOAuthSecrets` before storing it. */
export const sourceOAuthSchema = z.strictObject({
  ...visibleFields,
  client_secret: printable.nullish(),
  private_key: z
    .string()
    .max(16_384)
    .regex(/-----BEGIN (RSA |EC )?PRIVATE KEY-----/, 'must be an unencrypted RSA or EC private key in PEM form')
    .nullish(),
});
export type SourceOAuth = z.infer<typeof sourceOAuthSchema>;

/** The field as the API returns it. */
export const sourceOAuthViewSchema = z.object(visibleFields);

/**
 * What to store. An omitted secret is kept from `previous`, unless it would then go to another address; null removes
 * it. Throws a 400 for fields that do not fit together.
 */
export function withStoredOAuthSecrets(
  next: SourceOAuth,
  previous: SourceOAuth | null,
  urlChanged: boolean,
): SourceOAuth {
  const { client_secret: typed, private_key, ...visible } = next;
  const client_secret = typed === SECRET_MASK ? undefined : typed;
  const given = { client_secret, private_key };
  const merged: SourceOAuth = visible;
  const moved = urlChanged || next.issuer !== previous?.issuer || next.token_endpoint !== previous?.token_endpoint;
  const keep = !client_secret && !private_key && next.client_id === previous?.client_id;
  for (const field of ['client_secret', 'private_key'] as const) {
    const kept = keep && given[field] === undefined ? previous?.[field] : undefined;
    if (kept && moved) throw invalidField(`oauth.${field}`, 'give it again when changing where it is sent');
    const value = given[field] ?? kept;
    if (value) merged[field] = value;
  }
  const secret = merged.client_secret ?? merged.private_key;
  const machine = merged.grant_type === 'client_credentials';
  const problems: [unknown, string, string][] = [
    [client_secret && private_key, 'private_key', 'give either it or client_secret'],
    [(machine || secret) && !merged.client_id, 'client_id', 'is required with a secret or client_credentials'],
    [machine && !secret, 'client_secret', 'client_credentials needs it or private_key'],
    [merged.key_id && !merged.private_key, 'key_id', 'needs private_key'],
    [merged.token_endpoint && !machine, 'token_endpoint', 'is only for client_credentials; set issuer instead'],
  ];
  for (const [found, field, problem] of problems) if (found) throw invalidField(`oauth.${field}`, problem);
  return merged;
}

export const oauthStatusSchema = z.object({
  grant_type: grantType,
  /** Client credentials are `not_connected` until a token is first needed. */
  status: z.enum(['not_connected', 'connected', 'expired']),
  issuer: z.string().nullable(),
  /** The only server that the client secret or private key may go to. Null if there is none, or it is unused. */
  bound_issuer: z.string().nullable(),
  scope: z.string().nullable(),
  /** What the source has since asked for. Connecting again requests it. */
  missing_scope: z.string().nullable(),
  /** When the access token expires. */
  expires_at: z.string().nullable(),
  refreshable: z.boolean(),
  /** What a pre-registered client must list. Null for client credentials. */
  redirect_uri: z.string().nullable(),
});
export type OAuthStatus = z.infer<typeof oauthStatusSchema>;

export const oauthConnectInputSchema = z
  .strictObject({
    /** Where the browser goes after consent, with `#confirmation=…` added. Absent: it is shown the confirmation. */
    return_url: httpUrlSchema.optional(),
  })
  .optional();
export type OAuthConnectInput = z.infer<typeof oauthConnectInputSchema>;

export const oauthConfirmInputSchema = z.strictObject({ confirmation: z.string().trim().min(1).max(256) });
export type OAuthConfirmInput = z.infer<typeof oauthConfirmInputSchema>;

export const oauthConnectionSchema = z.object({ authorization_url: z.string(), expires_at: z.string() });
export type OAuthConnection = z.infer<typeof oauthConnectionSchema>;
