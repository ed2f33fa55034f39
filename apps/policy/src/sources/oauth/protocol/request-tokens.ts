import { assertSecureTokenEndpoint, OAuthError } from '@modelcontextprotocol/client';
import type { Egress } from '@toolgate/egress';
import { authenticateClient, clientOf } from './authenticate-client';
import { nextSecretStyle, secretStyles } from './client-secret';
import { OAUTH_LIMITS } from './metadata-reader';
import type { GrantTerms, OAuthSource, RequestStyle, SecretStyle, Tokens } from './oauth-grant';
import { type Issued, readTokenAnswer, type Refusal } from './token-answer';
import { vendorProfile } from './vendor-profile';

export type TokenForm =
  | { grant_type: 'authorization_code'; code: string; code_verifier: string; redirect_uri: string }
  | { grant_type: 'refresh_token'; refresh_token: string; scope: string | undefined }
  | { grant_type: 'client_credentials'; scope: string | undefined }
  | ({ grant_type: `urn:ietf:params:oauth:grant-type:${string}` } & Record<string, string | undefined>);

/**
 * Asks the token endpoint, and gives the style of request that it took. Where it plainly refuses a request for its
 * style, another is tried, each once; a request whose answer is lost is never repeated. Throws an `OAuthError` for a
 * refusal. All tries share one time limit, so that a refresh ends within its lease.
 */
export async function requestTokens(
  egress: Egress,
  { oauth, allow }: OAuthSource,
  terms: GrantTerms,
  form: TokenForm,
): Promise<{ tokens: Tokens; style: RequestStyle }> {
  const { server } = terms;
  const url = assertSecureTokenEndpoint(server.token_endpoint);
  const profile = vendorProfile(url.href);
  const deadline = performance.now() + OAUTH_LIMITS.timeoutMs;

  async function send(style: RequestStyle): Promise<Issued | Refusal> {
    const credentials = await authenticateClient(oauth, terms, style.secret);
    const fields: Record<string, string | undefined> = { ...oauth.token_params, ...form, resource: terms.resource };
    if (form.grant_type === 'refresh_token') {
      if (!style.scopeOnRefresh) delete fields.scope;
      if (style.resourceOnRefresh === false) delete fields.resource;
    }
    const pairs = Object.entries({ ...fields, ...credentials.form }).filter(([, value]) => value !== undefined);
    const timeoutMs = Math.max(1, Math.ceil(deadline - performance.now()));
    const response = await egress.fetchFor(allow, { ...OAUTH_LIMITS, timeoutMs })(url, {
      method: 'POST',
      headers: {
        ...credentials.headers,
        'content-type': 'application/x-www-form-urlencoded',
        accept: 'application/json',
      },
      body: new URLSearchParams(pairs as [string, string][]),
    });
    return readTokenAnswer(response.status, await response.text());
  }

  // Once a way of sending the secret has worked, a refusal is about the secret itself.
  const styles = terms.style?.secret ? [] : secretStyles(clientOf(oauth, terms), server);
  const style: RequestStyle = { secret: styles[0], scopeOnRefresh: profile.scopeOnRefresh, ...terms.style };
  const refusedSecrets: SecretStyle[] = [];
  const changed = new Set<RefreshField>();
  let first: Refusal | undefined;
  for (;;) {
    const answer = await send(style);
    if ('tokens' in answer) {
      if (answer.isFromEntra) style.scopeOnRefresh ??= true;
      return { tokens: answer.tokens, style };
    }
    if (answer.status >= 500 || answer.status === 429) throw new OAuthError(answer.code, answer.description);
    first ??= answer;
    const secret = style.secret && nextSecretStyle(styles, [...refusedSecrets, style.secret], answer);
    const field = form.grant_type === 'refresh_token' ? suspects(answer, form.scope, terms.resource) : [];
    const next = field.find((candidate) => !changed.has(candidate));
    if (style.secret && secret) {
      refusedSecrets.push(style.secret);
      style.secret = secret;
    } else if (next) {
      changed.add(next);
      style[next] = !(style[next] ?? next === 'resourceOnRefresh');
    } else {
      // A later refusal may be about the style that was tried, unless it got as far as judging the grant.
      const { code, description } = answer.code === 'invalid_grant' ? answer : first;
      throw new OAuthError(code, description);
    }
  }
}

type RefreshField = 'scopeOnRefresh' | 'resourceOnRefresh';

/**
 * The optional fields of a refresh whose presence or absence may be why it was refused. Neither can widen a token,
 * which stays within what was consented to.
 */
function suspects(
  { code, description }: Refusal,
  scope: string | undefined,
  resource: string | undefined,
): RefreshField[] {
  const isScope = ['invalid_request', 'invalid_scope'].includes(code) || /scope|AADSTS90009\b/i.test(description);
  const isResource = code === 'invalid_target' || (code === 'invalid_request' && /resource/i.test(description));
  return [
    ...(scope && isScope ? (['scopeOnRefresh'] as const) : []),
    ...(resource && isResource ? (['resourceOnRefresh'] as const) : []),
  ];
}
