import {
  looksRandom,
  redactSecrets,
  memoize,
  urlSecrets,
  valueSecrets,
  type ProviderPolicy,
} from '@toolgate/contracts';
import { isJsonObject, type Json } from '@toolgate/exact-json';

export interface ProviderSecrets {
  /** Masked in errors. */
  readonly all: readonly string[];
  /** Masked in answers too, since no model writes them by chance. */
  readonly unmistakable: readonly string[];
  /** Matches any text that may hold a secret, escaped or not, and little else. */
  readonly hint: RegExp;
}

/** Longer than the placeholders that local servers' manuals suggest. */
const UNMISTAKABLE_LENGTH = 20;
/** A letter or digit as a JSON escape. */
const ESCAPED_LETTER = String.raw`\\u00(?:3\d|[4-7])`;

export const providerSecrets = memoize(({ api_key, base_url }: ProviderPolicy): ProviderSecrets => {
  const url = new URL(base_url);
  const key = valueSecrets('api_key', api_key ?? '');
  const all = [...key, ...urlSecrets(url)];
  // A path may name a deployment, which an answer repeats as its model.
  url.pathname = '';
  const unmistakable = [...key, ...urlSecrets(url)].filter(
    (secret) => secret.length >= UNMISTAKABLE_LENGTH || looksRandom(secret),
  );
  return { all, unmistakable, hint: new RegExp([...all.map(longestRun), ESCAPED_LETTER].join('|')) };
});

/** Masks the keys and strings of a value. */
export function maskJson(value: Json | undefined, secrets: readonly string[]): Json {
  if (typeof value === 'string') return redactSecrets(value, secrets);
  if (Array.isArray(value)) return value.map((item) => maskJson(item, secrets));
  if (!isJsonObject(value)) return value ?? null;
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [redactSecrets(key, secrets), maskJson(member, secrets)]),
  );
}

/**
 * The longest run of letters and digits in a secret. Encoders escape punctuation in many ways, but leave such a run as
 * it is.
 */
function longestRun(secret: string): string {
  return secret.split(/[^a-z\d]/i).reduce((longest, run) => (run.length > longest.length ? run : longest));
}
