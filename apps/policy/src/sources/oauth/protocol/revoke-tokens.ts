import { assertSecureTokenEndpoint } from '@modelcontextprotocol/client';
import type { Egress } from '@toolgate/egress';
import { authenticateClient } from './authenticate-client';
import { OAUTH_LIMITS } from './metadata-reader';
import type { OAuthGrant, OAuthSource } from './oauth-grant';

/** Somebody waits for it, and the grant is destroyed whatever the answer. */
const TIMEOUT_MS = 3000;

/** Asks the authorization server to end a grant (RFC 7009), if it has an endpoint for that. */
export async function revokeTokens(egress: Egress, { oauth, allow }: OAuthSource, grant: OAuthGrant): Promise<void> {
  const { server, tokens, style } = grant;
  if (!server.revocation_endpoint || !tokens) return;
  const { headers, form } = await authenticateClient(oauth, grant, style?.secret);
  const token_type_hint = tokens.refresh ? 'refresh_token' : 'access_token';
  const send = egress.fetchFor(allow, { ...OAUTH_LIMITS, timeoutMs: TIMEOUT_MS });
  const response = await send(assertSecureTokenEndpoint(server.revocation_endpoint), {
    method: 'POST',
    headers: { ...headers, 'content-type': 'application/x-www-form-urlencoded' },
    body: new URLSearchParams({ token: tokens.refresh ?? tokens.access, token_type_hint, ...form }),
  });
  await response.text();
}
