const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const RESERVED =
  /^(host|connection|keep-alive|te|trailer|transfer-encoding|upgrade|expect|accept|accept-encoding|last-event-id|__proto__|(proxy|content|mcp)-.*)$/i;

/** Why a header from an operator or an app cannot be sent to a source, or null if it can. Never quotes the value. */
export function outboundHeaderProblem(name: string, value: string): string | null {
  if (!TOKEN.test(name)) return 'is not a legal header name';
  if (RESERVED.test(name)) return 'is a header that only the gateway may set';
  if (/[\r\n]/.test(value)) return 'has a line break in its value';
  return /^[\t\x20-\x7e]*$/.test(value) ? null : 'has a control or non-ASCII character in its value';
}
