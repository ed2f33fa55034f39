import {
  countValues,
  isJsonObject,
  MAX_JSON_VALUES,
  parseLimitedJson,
  roundDecimals,
  TooManyValues,
  type Json,
} from '@toolgate/exact-json';

/** The start of the base64url JSON that the gateway puts in call ids, signatures and reasoning items. */
const CARRIED_STATE = /^(?:[a-z]{1,10}_tg1_|tg1\.)/;

/** A model API's request body. Throws a `JsonError`. */
export function parseBody(text: string): Json {
  const body = parseLimitedJson(text);
  // A shorter body cannot pass the limit, so it is spared the walk.
  if (text.length > MAX_JSON_VALUES && valuesInStrings(body) > MAX_JSON_VALUES) throw new TooManyValues();
  // The top level holds settings, such as `temperature`. Deeper numbers are data, and keep their digits.
  return roundDecimals(body, 1);
}

/** A history has strings that are parsed in their turn. Each may be within the limit while together they are not. */
function valuesInStrings(value: Json | undefined, key?: string): number {
  if (Array.isArray(value)) return value.reduce<number>((sum, item) => sum + valuesInStrings(item), 0);
  if (isJsonObject(value)) return Object.keys(value).reduce((sum, name) => sum + valuesInStrings(value[name], name), 0);
  if (typeof value !== 'string') return 0;
  if (key === 'arguments') return countValues(value);
  if (!CARRIED_STATE.test(value)) return 0;
  return countValues(Buffer.from(value.replace(CARRIED_STATE, ''), 'base64url').toString('latin1'));
}
