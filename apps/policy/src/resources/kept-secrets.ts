import { invalidField, SECRET_MASK } from '@toolgate/contracts';

/** The URL as the API shows it: its user-info and query are secrets. */
export function maskUrl(url: string): string {
  const { protocol, username, password, host, pathname, search } = new URL(url);
  if (!username && !password && !search) return url;
  return `${protocol}//${username || password ? `${SECRET_MASK}@` : ''}${host}${pathname}${search && `?${SECRET_MASK}`}`;
}

export const maskSecret = (secret: string | null): string | null => (secret === null ? null : SECRET_MASK);

/** The masked form of the stored URL stands for that URL. */
export function keptUrl(field: string, given: string, stored: string | null | undefined): string {
  if (stored && given === maskUrl(stored)) return stored;
  const { username, search } = new URL(given);
  if (username === SECRET_MASK || search === `?${SECRET_MASK}`) {
    throw invalidField(field, `give the whole URL, with its secret parts in place of ${SECRET_MASK}`);
  }
  return given;
}

/** A secret that is omitted or masked is kept, but never for another address. Null removes it. */
export function keptSecret(
  field: string,
  given: string | null | undefined,
  stored: string | null | undefined,
  urlChanged: boolean,
): string | null {
  if (given !== undefined && given !== SECRET_MASK) return given;
  if (stored === null || stored === undefined) {
    if (given === SECRET_MASK) throw invalidField(field, `${SECRET_MASK} keeps a stored secret, and there is none`);
    return null;
  }
  if (urlChanged) throw givenAgain(field);
  return stored;
}

export function givenAgain(field: string): Error {
  return invalidField(field, 'a stored secret is not sent to a new URL: give it again, or null to remove it');
}
