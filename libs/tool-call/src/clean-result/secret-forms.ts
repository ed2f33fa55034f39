import { LRUCache } from 'lru-cache';
import { unescaped } from './unescape';

/** Every header value counts as a secret, but masking "1" or "application/json" would only garble results. */
const MIN_LENGTH = 6;
const ORDINARY =
  /^(bearer|default|(en|dis)abled|production|staging|development|latest|public|private|no-cache|(application|text)\/[a-z+-]+|\d{4}-\d\d-\d\d)$/i;

const known = new LRUCache<string, string[]>({
  maxSize: 4 * 2 ** 20,
  sizeCalculation: (_, secret) => 100 + secret.length * 10,
  memoMethod: spell,
});

/** The strings that give these secrets away: each as it is, form-encoded, and inside base64. */
export function secretForms(secrets: readonly string[]): string[] {
  return secrets.flatMap((secret) => known.memo(secret));
}

function spell(written: string): string[] {
  const secret = written.trim();
  if (secret.length < MIN_LENGTH || ORDINARY.test(secret)) return [];
  const bytes = Buffer.from(secret);
  // Inside longer data a secret starts at one of three offsets, and its edges share characters with its neighbours.
  const embedded = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString('base64')
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  const base64 = [bytes.toString('base64'), ...embedded];
  const urlSafe = base64.map((form) => form.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', ''));
  const forms = new Set([secret, unescaped(secret), secret.replaceAll(' ', '+'), ...base64, ...urlSafe]);
  return [...forms].filter((form) => form.length >= MIN_LENGTH);
}
