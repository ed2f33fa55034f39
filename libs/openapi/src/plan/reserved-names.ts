import type { Location } from './request-plan';

/** Headers that frame a request, or tell a server or proxy who sent it, where to, or with which method. */
const FRAMING_HEADER =
  /^(host|connection|keep-alive|te|trailer|transfer-encoding|upgrade|expect|accept|accept-encoding|cookie|forwarded|via|content-(type|length|encoding)|(proxy|x-forwarded|x-original|x-rewrite|x-http|x-method)-.*|x-(host|real-ip)|.*authorization)$/;

const API_KEY = /^(x-)?(api-?key|api-?token|access-?token|auth-?token|oauth-?token|subscription-key)$/;
const SECRET =
  /(api|access|auth|app|secret|private|subscription)-?key$|(api|access|auth|bearer|session|security|private|refresh)-?token$|^(x-)?(auth|token)$|secret$|password$/;
const SESSION = /sess|auth|token|jwt|(^|[-.])sid$/;

/** A place in a request, as `header x-api-key`. */
export const placeOf = (location: string, name: string): string => `${location} ${name.toLowerCase()}`;

/** Whether no argument may set this, whatever the document says: it is a credential, or redirects the request. */
export function isReservedName(location: Location, name: string): boolean {
  // Many servers read `X_Api_Key` as `X-Api-Key`.
  const plain = name.toLowerCase().replaceAll('_', '-');
  switch (location) {
    case 'header':
      return FRAMING_HEADER.test(plain) || SECRET.test(plain);
    case 'cookie':
      return SECRET.test(plain) || SESSION.test(plain);
    case 'query':
      return API_KEY.test(plain) || plain === '-method';
    case 'path':
      return false;
  }
}
