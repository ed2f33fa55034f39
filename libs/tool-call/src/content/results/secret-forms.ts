import { isShortSecret } from '@toolgate/contracts';
import { LRUCache } from 'lru-cache';
import { unescaped } from './unescape';

/** A shorter run of base64 turns up by chance, so it is not searched for. */
const MIN_ENCODED_LENGTH = 6;

const known = new LRUCache<string, string[]>({
  maxSize: 4 * 2 ** 20,
  sizeCalculation: (_, secret) => 100 + secret.length * 10,
  memoMethod: spell,
});

/** The strings that give these secrets away wherever they stand: a long one as written, and any inside base64. */
export function secretForms(secrets: readonly string[]): string[] {
  return secrets.flatMap((secret) => known.memo(secret));
}

/** The short secrets as written, which give themselves away only as whole words. */
export function secretWords(secrets: readonly string[]): string[] {
  return secrets.filter(isShortSecret).flatMap(plainForms);
}

function plainForms(secret: string): string[] {
  return [...new Set([secret, unescaped(secret), secret.replaceAll(' ', '+')])].filter(Boolean);
}

function spell(secret: string): string[] {
  const bytes = Buffer.from(secret);
  // Inside longer data a secret starts at one of three offsets, and its edges share characters with its neighbours.
  const embedded = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString('base64')
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  const base64 = [bytes.toString('base64'), ...embedded];
  const urlSafe = base64.map((form) => form.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', ''));
  const encoded = [...new Set([...base64, ...urlSafe])].filter((form) => form.length >= MIN_ENCODED_LENGTH);
  return isShortSecret(secret) ? encoded : [...plainForms(secret), ...encoded];
}
