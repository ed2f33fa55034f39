import type { ClientIdentity, SecretStyle, ServerMetadata } from './oauth-grant';
import type { Refusal } from './token-answer';

export interface Credentials {
  headers: Record<string, string>;
  form: Record<string, string>;
}

const formEncoded = (value: string): string => new URLSearchParams({ value }).toString().slice('value='.length);

/**
 * The ways to send the client's secret, likeliest first; none for a public client. RFC 6749 wants Basic credentials
 * form-encoded, and about as many servers fail to decode them as insist on it.
 */
export function secretStyles(
  { client_id, client_secret, token_endpoint_auth_method: registered }: ClientIdentity,
  { token_endpoint_auth_methods_supported: declared = [] }: ServerMetadata,
): SecretStyle[] {
  if (!client_secret || registered === 'none') return [];
  const isPlain = /^[\w.~*-]*$/.test(client_id + client_secret);
  const basic: SecretStyle[] = isPlain ? ['basic'] : ['basic', 'basic_encoded'];
  const [takesBasic, takesPost] = [declared.includes('client_secret_basic'), declared.includes('client_secret_post')];
  const prefersPost = takesBasic === takesPost ? registered === 'client_secret_post' : takesPost;
  return prefersPost ? ['post', ...basic] : [...basic, 'post'];
}

/** The way to try after these were refused, if the refusal may be about how the secret came. */
export function nextSecretStyle(
  styles: readonly SecretStyle[],
  refused: readonly SecretStyle[],
  { status, code, description }: Refusal,
): SecretStyle | undefined {
  if (code === 'invalid_grant' || styles.length === 0) return undefined;
  if (status !== 401 && !/(?<![a-z])client/i.test(`${code} ${description}`)) return undefined;
  // Servers built on the Python SDK read the id only from the form. Others refuse it there beside a Basic header.
  const wantsId = /client.?id/i.test(description);
  return [...styles, ...(wantsId ? (['basic_with_id'] as const) : [])].find((style) => !refused.includes(style));
}

export function clientCredentials({ client_id, client_secret = '' }: ClientIdentity, style?: SecretStyle): Credentials {
  if (style === undefined) return { headers: {}, form: { client_id } };
  if (style === 'post') return { headers: {}, form: { client_id, client_secret } };
  const pair = [client_id, client_secret].map((part) => (style === 'basic' ? part : formEncoded(part)));
  const authorization = `Basic ${Buffer.from(pair.join(':')).toString('base64')}`;
  return { headers: { authorization }, form: style === 'basic_with_id' ? { client_id } : {} };
}
