import { OAuthError } from '@modelcontextprotocol/client';
import type { Egress } from '@toolgate/egress';
import { oauthProblem } from './oauth-failure';
import type { GrantTerms, OAuthSource } from './oauth-grant';
import { requestTokens } from './request-tokens';
import { canonicalUrl } from './resource-metadata';
import { vendorProfile } from './vendor-profile';

const TOKEN_EXCHANGE = 'urn:ietf:params:oauth:grant-type:token-exchange';
const JWT_BEARER = 'urn:ietf:params:oauth:grant-type:jwt-bearer';
const TOKEN_TYPE = 'urn:ietf:params:oauth:token-type:';

type Issued = ReturnType<typeof requestTokens>;

/** A user's token from their identity provider. */
export interface SubjectToken {
  token: string;
  type: 'access_token' | 'id_token';
}

/** One request to the token endpoint of the user's identity provider, as Toolgate's client there. */
export type ProviderGrant = (
  grantType: string,
  parameters: Record<string, string>,
) => Promise<{ tokens: { access_token: string; issued_token_type?: unknown } }>;

/** RFC 8693, or at Entra the on-behalf-of grant. Behind a custom domain, Entra is known by how it refuses the first. */
export async function exchangeToken(
  egress: Egress,
  source: OAuthSource,
  terms: GrantTerms,
  { token, type }: SubjectToken,
): Issued {
  const { audience, token_params, resource } = source.oauth;
  const onBehalfOf = (): Issued => {
    const scope = terms.scope ?? (audience && `${audience}/.default`);
    const asked = scope && resource === undefined ? { ...terms, resource: undefined } : terms;
    const form = { grant_type: JWT_BEARER, assertion: token, requested_token_use: 'on_behalf_of', scope } as const;
    return requestTokens(egress, source, asked, form);
  };
  if (vendorProfile(terms.server.token_endpoint).onBehalfOf) return onBehalfOf();
  return requestTokens(egress, source, terms, {
    grant_type: TOKEN_EXCHANGE,
    subject_token: token,
    subject_token_type: token_params?.subject_token_type ?? TOKEN_TYPE + type,
    requested_token_type: token_params?.requested_token_type ?? `${TOKEN_TYPE}access_token`,
    audience: audience ?? token_params?.audience,
    scope: terms.scope,
  }).catch((error: unknown) => {
    if (error instanceof OAuthError && error.code === 'unsupported_grant_type' && /^AADSTS/.test(error.message)) {
      return onBehalfOf();
    }
    throw error;
  });
}

/**
 * Enterprise-managed authorization. The identity provider turns an ID token into an assertion (an ID-JAG) for this
 * source, and the source's authorization server turns that into a token. It never sees the ID token.
 */
export async function exchangeIdToken(
  egress: Egress,
  source: OAuthSource,
  terms: GrantTerms,
  { idToken, askProvider }: { idToken: string; askProvider: ProviderGrant },
): Issued {
  const { server, scope } = terms;
  const resource = source.oauth.resource === false ? undefined : (terms.resource ?? canonicalUrl(source.url));
  const { tokens } = await askProvider(TOKEN_EXCHANGE, {
    subject_token: idToken,
    subject_token_type: `${TOKEN_TYPE}id_token`,
    requested_token_type: `${TOKEN_TYPE}id-jag`,
    audience: source.oauth.audience ?? server.stated_issuer ?? server.issuer,
    ...(resource && { resource }),
    ...(scope && { scope }),
  });
  // A provider that ignores what was asked for may answer with a token for its own APIs.
  if (tokens.issued_token_type !== `${TOKEN_TYPE}id-jag`)
    throw oauthProblem('the identity provider answered with no ID-JAG');
  return requestTokens(egress, source, terms, { grant_type: JWT_BEARER, assertion: tokens.access_token });
}
