export const MAX_REDIRECT_URI_CHARS = 512;

const LOOPBACK = /^(http:\/\/(?:localhost|127\.0\.0\.1|\[::1\]))(?::\d{1,5})?(?=[/?]|$)\/?/;

/** Any other scheme must be a reversed domain name (RFC 8252), which keeps out `javascript:`, `file:` and the like. */
const APP_SCHEME = /^(claude|cursor|vscode|vscode-insiders|vscodium|windsurf|zed|[a-z][a-z\d-]*(\.[a-z\d-]+)+):$/;

export const isLoopback = (uri: string): boolean => LOOPBACK.test(uri);

/** Whether a code may be sent there at all. */
export function isSafeRedirect(uri: string): boolean {
  const isPlain = uri.length <= MAX_REDIRECT_URI_CHARS && /^[!-~]+$/.test(uri) && !/[#\\*]/.test(uri);
  const url = isPlain ? URL.parse(uri) : null;
  if (!url || url.username || url.password) return false;
  return uri.startsWith('https://') || isLoopback(uri) || APP_SCHEME.test(url.protocol);
}

/** Letter for letter, but for the port on loopback, which a program picks when it runs. */
export function matchesRedirect(registered: string, asked: string): boolean {
  return isSafeRedirect(asked) && registered.replace(LOOPBACK, '$1/') === asked.replace(LOOPBACK, '$1/');
}

/** Who receives the code, in words for the consent page. */
export function describeRedirect(uri: string): string {
  const { protocol, host } = new URL(uri);
  if (protocol === 'https:') return host;
  return isLoopback(uri) ? `A program on this computer (${host})` : `The app that opens ${protocol}//${host} links`;
}

/** Adds to the query, and leaves what is there as it was written. */
export function redirectWith(uri: string, fields: Record<string, string>): string {
  return `${uri}${uri.includes('?') ? '&' : '?'}${new URLSearchParams(fields).toString()}`;
}
