import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import { z } from 'zod';
import { EntryFields, flag, text } from './entry-fields';

const words = z.union([text, z.array(text).transform((list) => list.join(' '))], 'must be text, or a list of it');
const withoutWellKnown = (url: string | undefined): string | undefined => url?.replace(/\/\.well-known\/[\w-]+/, '');

/**
 * A source's `oauth` field, or undefined if the entry has no such settings. `left` is given the names of those that
 * have no counterpart, such as a redirect URI.
 */
export function readOAuth(fields: EntryFields, fill: (text: string) => string, left: string[]): object | undefined {
  const name = fields.peek('oauth') === undefined ? 'auth' : 'oauth';
  const given = fields.peek(name);
  const isOAuth = isJsonObject(given)
    ? !('type' in given) || given.type === 'oauth'
    : given === true || given === 'oauth';
  if (isOAuth || given === false) fields.one(z.unknown(), name);
  const own = new EntryFields(isOAuth && isJsonObject(given) ? given : ({} satisfies JsonObject), `${name}.`);
  own.one(text, 'type');
  if (given === false || own.one(flag, 'enabled') === false) return undefined;

  const read = (from: EntryFields, ...spellings: string[]): string | undefined =>
    fill(from.one(words, ...spellings) ?? '') || undefined;
  const client_id = read(own, 'client_id') ?? read(fields, 'oauthClientId');
  const hasEndpoints = client_id && own.peek('authorizationUrl') && own.peek('tokenUrl');
  const isMachine = read(own, 'grant_type') === 'client_credentials';
  const audience = read(own, 'audience', 'audiences');
  const oauth = {
    grant_type: isMachine ? 'client_credentials' : undefined,
    client_id,
    client_secret: read(own, 'client_secret'),
    scope: read(own, 'scope', 'scopes', 'oauthScopes') ?? read(fields, 'scopes', 'oauthScopes'),
    resource: read(own, 'resource') ?? read(fields, 'oauth_resource'),
    issuer: read(own, 'issuer') ?? withoutWellKnown(read(own, 'authServerMetadataUrl')),
    authorization_endpoint: hasEndpoints && !isMachine ? read(own, 'authorizationUrl') : undefined,
    token_endpoint: hasEndpoints || isMachine ? read(own, 'tokenUrl') : undefined,
    [isMachine ? 'token_params' : 'authorization_params']: audience && { audience },
  };
  left.push(...own.unread().map(({ path }) => path));
  const set = Object.entries(oauth).filter(([, value]) => value !== undefined);
  return isOAuth || set.length > 0 ? Object.fromEntries(set) : undefined;
}
