import { z } from 'zod';
import { invalidField } from '../errors';
import type { SourcePolicy } from '../source-policy';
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

/** An absolute URI, or a bare id as Entra takes. */
const resource = printable.regex(/^(?![^/]*\/\/[^/]*@)[^\s#]+$/, 'must have no spaces, user-info or fragment');

/** Toolgate sets these itself, and the flow's checks rest on them. */
const OWN_PARAMETERS = new Set([
  ...['client_id', 'client_secret', 'client_assertion', 'client_assertion_type', 'grant_type', 'refresh_token'],
  ...['response_type', 'response_mode', 'redirect_uri', 'state', 'request', 'request_uri', 'resource', 'scope'],
  ...['code', 'code_challenge', 'code_challenge_method', 'code_verifier'],
]);

const parameters = z.record(z.string(), z.string().max(2048)).superRefine((given, context) => {
  const names = Object.keys(given);
  if (names.length > 20) context.addIssue('must hold at most 20 parameters');
  for (const name of names) {
    const refuse = (message: string): void => context.addIssue({ code: 'custom', path: [name], message });
    if (!/^[\w.:-]{1,64}$/.test(name)) refuse('must be a name of at most 64 letters, digits and _ . : -');
    else if (!OWN_PARAMETERS.has(name.toLowerCase())) continue;
    else refuse(/^(resource|scope|client_id|client_secret)$/.test(name) ? `set oauth.${name}` : 'is set by Toolgate');
  }
});

const grantType = z.enum(['authorization_code', 'client_credentials', 'token_exchange', 'id_jag']);

const visibleFields = {
  grant_type: grantType.default('authorization_code'),
  /** Each user connects an account of their own. The two exchanges are always for one user. */
  per_user: z.boolean().optional(),
  /** What an exchange asks a token for. */
  audience: printable.optional(),
  /** Absent: the gateway introduces itself by a metadata document or by dynamic registration. */
  client_id: printable.optional(),
  /** The `kid` of assertions signed with `private_key`. */
  key_id: printable.optional(),
  /** Separated by spaces. Absent: what the source asks for. */
  scope: printable.optional(),
  /** The one authorization server to use. Absent: the first that the source names, to which a secret is then bound. */
  issuer: endpoint.optional(),
  /** In place of discovery. Consent needs both, and other grants only the second. */
  authorization_endpoint: endpoint.optional(),
  token_endpoint: endpoint.optional(),
  /** The RFC 8707 resource indicator, or false to send none. Absent: the source's own name. */
  resource: z.union([resource, z.literal(false)], 'must be a URI, or false to send none').optional(),
  /** Added to the URL that the browser opens, so they are no secret. */
  authorization_params: parameters.optional(),
};

/** A source's `oauth` field. Pass it through `withStoredOAuthSecrets` before storing it. */
export const sourceOAuthSchema = z.strictObject({
  ...visibleFields,
  /** Added to each token request. Their values are treated as secrets. */
  token_params: parameters.nullish(),
  client_secret: printable.nullish(),
  private_key: z
    .string()
    .max(16_384)
    .regex(/-----BEGIN (RSA |EC )?PRIVATE KEY-----/, 'must be an unencrypted RSA or EC private key in PEM form')
    .nullish(),
});
export type SourceOAuth = z.infer<typeof sourceOAuthSchema>;

/** The field as the API returns it. */
export const sourceOAuthViewSchema = z.object({
  ...visibleFields,
  token_params: z.record(z.string(), z.literal(SECRET_MASK)).optional(),
});

export function sourceOAuthView({ token_params, ...oauth }: SourceOAuth): z.infer<typeof sourceOAuthViewSchema> {
  const masked = token_params && Object.fromEntries(Object.keys(token_params).map((name) => [name, SECRET_MASK]));
  return sourceOAuthViewSchema.parse({ ...oauth, ...(masked && { token_params: masked }) });
}

export const hasOAuthSecret = (oauth: SourceOAuth): boolean =>
  Boolean(oauth.client_secret ?? oauth.private_key ?? oauth.token_params);

/** Where a user's own credential comes from. Undefined if all of the tenant's callers share one. */
export function userCredentialOf(oauth: SourceOAuth | null): SourcePolicy['user_credential'] {
  if (oauth?.grant_type === 'token_exchange' || oauth?.grant_type === 'id_jag') return 'exchange';
  return oauth?.per_user ? 'connection' : undefined;
}

/**
 * What to store. An omitted secret is kept from `previous`, unless it would then go to another address; null removes
 * it. Throws a 400 for fields that do not fit together.
 */
export function withStoredOAuthSecrets(
  next: SourceOAuth,
  previous: SourceOAuth | null,
  urlChanged: boolean,
): SourceOAuth {
  const { client_secret: typed, private_key, token_params, authorization_params = {}, ...visible } = next;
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
  const tokenParams = withStoredParameters(token_params, previous?.token_params ?? {}, moved);
  if (Object.keys(tokenParams).length > 0) merged.token_params = tokenParams;
  if (Object.keys(authorization_params).length > 0) merged.authorization_params = authorization_params;
  const secret = merged.client_secret ?? merged.private_key;
  const { grant_type: grant } = merged;
  const machine = grant === 'client_credentials';
  const byConsent = grant === 'authorization_code';
  const byExchange = userCredentialOf(merged) === 'exchange';
  const problems: [unknown, string, string][] = [
    [client_secret && private_key, 'private_key', 'give either it or client_secret'],
    [(machine || secret) && !merged.client_id, 'client_id', 'is required with a secret or client_credentials'],
    [machine && !secret, 'client_secret', 'client_credentials needs it or private_key'],
    [merged.key_id && !merged.private_key, 'key_id', 'needs private_key'],
    [machine && merged.per_user, 'per_user', 'is not for client_credentials, which name no user'],
    [byExchange && merged.per_user === false, 'per_user', `cannot be false, since ${grant} is always for one user`],
    [!byExchange && merged.audience, 'audience', 'is for an exchange; use authorization_params or token_params'],
    [
      grant === 'token_exchange' && !merged.token_endpoint && !merged.issuer,
      'token_endpoint',
      "token_exchange needs it or issuer, so that the source cannot choose where a user's token goes",
    ],
    [grant === 'id_jag' && !merged.client_id, 'client_id', 'is required with id_jag'],
    [
      grant === 'id_jag' && merged.token_endpoint && !merged.issuer && !merged.audience,
      'issuer',
      'is required with id_jag and token_endpoint, as the audience of the assertion',
    ],
    [
      grant === 'id_jag' && merged.audience && !merged.issuer && !merged.token_endpoint,
      'audience',
      'needs issuer or token_endpoint, so that the source cannot collect an assertion that is meant for another server',
    ],
    [!byConsent && merged.authorization_endpoint, 'authorization_endpoint', `is not for ${grant}`],
    [!byConsent && merged.authorization_params, 'authorization_params', `is not for ${grant}; use token_params`],
    [merged.authorization_endpoint && !merged.token_endpoint, 'authorization_endpoint', 'needs token_endpoint'],
    [
      merged.token_endpoint && byConsent && !merged.authorization_endpoint,
      'token_endpoint',
      'needs authorization_endpoint or client_credentials; or set issuer instead',
    ],
    [merged.token_endpoint && !byExchange && !merged.client_id, 'client_id', 'is required with token_endpoint'],
  ];
  for (const [found, field, problem] of problems) if (found) throw invalidField(`oauth.${field}`, problem);
  return merged;
}

function withStoredParameters(
  given: SourceOAuth['token_params'],
  stored: Record<string, string>,
  moved: boolean,
): Record<string, string> {
  const entries = Object.entries(given === undefined ? stored : (given ?? {})).map(([name, value]) => {
    if (given !== undefined && value !== SECRET_MASK) return [name, value];
    const field = `oauth.token_params.${name}`;
    if (!Object.hasOwn(stored, name))
      throw invalidField(field, `${SECRET_MASK} keeps a stored secret, and there is none`);
    if (moved) throw invalidField(field, 'give it again when changing where it is sent');
    return [name, stored[name]];
  });
  return Object.fromEntries(entries) as Record<string, string>;
}

export const oauthStatusSchema = z.object({
  grant_type: grantType,
  /** Whether each user has a credential of their own. The other fields are then about the asking member's. */
  per_user: z.boolean(),
  /** Client credentials are `not_connected` until a token is first needed, and an exchange always is. */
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
  /** What a pre-registered client must list. Null for a grant that needs no browser. */
  redirect_uri: z.string().nullable(),
  /** What it must also list if users connect. */
  user_redirect_uri: z.string().nullable(),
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
