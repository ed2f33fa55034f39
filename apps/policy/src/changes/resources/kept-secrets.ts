import { invalidField, isSecretSegment, SECRET_MASK, type MaskChoices } from '@toolgate/contracts';
import { outboundHeaderProblem } from '@toolgate/egress';
import { isJsonObject } from '@toolgate/exact-json';

export const maskSecret = (secret: string | null): string | null => (secret === null ? null : SECRET_MASK);

/**
 * A URL that is the stored one with `***` for some of its parts stands for the stored one. Under `choices` those parts
 * must stay hidden, or changing the choices would be a way to read them.
 */
export function keptUrl(
  field: string,
  given: string,
  stored: string | null | undefined,
  choices: MaskChoices = {},
): string {
  if (!given.includes(SECRET_MASK) || given === stored) return given;
  if (stored && standsFor(new URL(given), new URL(stored), choices)) return stored;
  throw invalidField(field, `give the whole URL, with its secret parts in place of ${SECRET_MASK}`);
}

function standsFor(given: URL, stored: URL, choices: MaskChoices): boolean {
  const userInfo = ({ username, password }: URL): string => (password ? `${username}:${password}` : username);
  const fits = (part: string, kept: string, mask: string): boolean => part === kept || (part === mask && kept !== '');
  const [segments, keptSegments] = [given.pathname.split('/'), stored.pathname.split('/')];
  return (
    given.origin === stored.origin &&
    fits(userInfo(given), userInfo(stored), SECRET_MASK) &&
    fits(given.search, stored.search, `?${SECRET_MASK}`) &&
    segments.length === keptSegments.length &&
    keptSegments.every(
      (kept, place) =>
        segments[place] === kept || (segments[place] === SECRET_MASK && isSecretSegment(kept, place, choices)),
    )
  );
}

/**
 * Throws a 400 for a secret that was typed before or after its mask, and not in its place. `given` is one secret, or
 * several by name.
 */
export function requireUnmasked(field: string, given: unknown): void {
  const secrets: [string, unknown][] = isJsonObject(given)
    ? Object.entries(given).map(([name, value]) => [`${field}.${name}`, value])
    : [[field, given]];
  for (const [param, value] of secrets) {
    if (typeof value !== 'string' || value === SECRET_MASK) continue;
    if (!value.trim().startsWith(SECRET_MASK) && !value.trim().endsWith(SECRET_MASK)) continue;
    throw invalidField(
      param,
      `begins or ends with ${SECRET_MASK}, which only stands for a stored secret. Give the whole new one without it`,
    );
  }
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

/** As `keptSecret`, for each header. Throws a 400 for one that cannot be sent. */
export function keptHeaders(
  given: Record<string, string> | null | undefined,
  stored: Record<string, string>,
  moved: boolean,
): Record<string, string> {
  if (given === undefined) {
    if (moved && Object.keys(stored).length > 0) throw givenAgain('headers');
    return stored;
  }
  const storedValues = new Map(Object.entries(stored).map(([name, value]) => [name.toLowerCase(), value]));
  const seen = new Set<string>();
  const headers = Object.entries(given ?? {}).map(([name, givenValue]): [string, string] => {
    const [field, lowerName] = [`headers.${name}`, name.toLowerCase()];
    const value = keptSecret(field, givenValue, storedValues.get(lowerName), moved) as string;
    const problem = seen.has(lowerName) ? 'repeats a header in another case' : outboundHeaderProblem(name, value);
    if (problem) throw invalidField(field, problem);
    seen.add(lowerName);
    return [name, value];
  });
  return Object.fromEntries(headers);
}

export function givenAgain(field: string): Error {
  return invalidField(field, 'a stored secret is not sent to a new URL: give it again, or remove it');
}
