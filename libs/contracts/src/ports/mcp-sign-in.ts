import { z } from 'zod';
import { issuerPolicySchema } from '../issuer-policy';
import { browserAnswerSchema, visitSchema } from './browser';
import type { Port } from './port';

/** What the access tokens of Toolgate's own authorization server begin with. */
export const ACCESS_TOKEN_PREFIX = 'tga_';

/** The path of the MCP endpoint for clients that sign in. A token is bound to one such path. */
export function mcpResourcePath(tenant: string, label: string | null | undefined): string {
  return `/t/${tenant}/mcp${label ? `/${label}` : ''}`;
}

/** The identifier of a tenant's authorization server. */
export function authorizationServerUrl(gatewayUrl: string, tenant: string): string {
  return `${gatewayUrl}/t/${tenant}`;
}

/** Under `authorizationServerUrl`. */
export const OAUTH_PATHS = {
  authorize: '/oauth/authorize',
  token: '/oauth/token',
  register: '/oauth/register',
  revoke: '/oauth/revoke',
} as const;

export const CLIENT_AUTH_METHODS = ['none', 'client_secret_post', 'client_secret_basic'] as const;
export const CLIENT_GRANT_TYPES = ['authorization_code', 'refresh_token'] as const;

const tenant = z.string();
const fields = z.record(z.string(), z.string());

const browserRequest = z.object({ visit: visitSchema, tenant, fields });
export type BrowserRequest = z.infer<typeof browserRequest>;

/** Credentials that came in an `Authorization` header are among the `fields`. */
const clientRequest = z.object({ gateway_url: z.string(), tenant, fields });
export type ClientRequest = z.infer<typeof clientRequest>;

/** A success or a refusal, as OAuth writes it. */
const oauthAnswer = z.object({ status: z.number(), body: z.record(z.string(), z.unknown()) });
export type OAuthAnswer = z.infer<typeof oauthAnswer>;

const tokenFacts = z.object({
  tenant,
  /** The tenant's revision, at which the token was good. Revoking a sign-in raises it. */
  revision: z.number(),
  issuer: issuerPolicySchema,
  /** A `mcpResourcePath`. Null, for a client that named no resource, stands for all of the tenant's. */
  resource: z.string().nullable(),
  /** JSON text. */
  claims: z.string(),
  id_token: z.string().nullable(),
  /** Milliseconds since the epoch. */
  expires_at: z.number(),
});
export type TokenFacts = z.infer<typeof tokenFacts>;

/** The authorization server in front of a tenant's issuers. */
export const mcpSignInOperations = {
  /** `own`: whether an issuer has a `client_id`. `direct`: the URLs of those that have none. */
  servers: { input: z.object({ tenant }), output: z.object({ own: z.boolean(), direct: z.array(z.string()) }) },
  register: { input: z.object({ tenant, metadata: z.string() }), output: oauthAnswer },
  /** Answers an authorization request with the consent page. */
  authorize: { input: browserRequest, output: browserAnswerSchema },
  /** Takes that page's form, which the gateway has found to be the browser's own. */
  consent: { input: browserRequest, output: browserAnswerSchema },
  token: { input: clientRequest, output: oauthAnswer },
  revoke: { input: clientRequest, output: oauthAnswer },
  /** Null for an access token that is unknown or revoked. An expired one is told of, for a call that began in time. */
  readToken: { input: z.object({ token: z.string() }), output: tokenFacts.nullable() },
};
export type McpSignInPort = Port<typeof mcpSignInOperations>;
