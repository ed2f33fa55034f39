import { Decimal } from './decimal';
import { JsonError, type Json } from './json';
import { outline, type Outline } from './outline';

/**
 * `JSON.parse`, keeping every digit and refusing deep nesting. For text that Toolgate wrote, which may be of any size.
 * The native parser does the work: it is several times faster than one in JavaScript, and `__proto__` stays a key.
 */
export function parseJson(text: string): Json {
  return parseOutlined(text, outline(text, { limited: false }));
}

/** `parseJson` for text from an app, a model or a server. It refuses more than `MAX_JSON_VALUES` before parsing. */
export function parseLimitedJson(text: string): Json {
  return parseOutlined(text, outline(text, { limited: true }));
}

/** Undefined where `parseLimitedJson` would refuse the text. */
export function tryParseJson(text: string): Json | undefined {
  try {
    return parseLimitedJson(text);
  } catch {
    return undefined;
  }
}

export function parseOutlined(text: string, { longNumbers }: Outline): Json {
  const value = parseNatively(text);
  if (longNumbers.length === 0) return value;

  // A second parse with those numbers in quotes has the same shape, and holds their digits.
  const pieces: string[] = [];
  let copied = 0;
  for (const { start, end } of longNumbers) {
    pieces.push(text.slice(copied, start), text.slice(start, end));
    copied = end;
  }
  pieces.push(text.slice(copied));
  return withDigits(value, parseNatively(pieces.join('"')));
}

function parseNatively(text: string): Json {
  try {
    return JSON.parse(text) as Json;
  } catch (error) {
    const position = /at position \d+/.exec((error as Error).message);
    throw new JsonError(position ? `is not valid JSON (${position[0]})` : 'is not valid JSON');
  }
}

type Members = Record<string | number, Json>;

function withDigits(value: Json, twin: Json): Json {
  if (typeof value === 'number' && typeof twin === 'string')
    return /[.e]/i.test(twin) ? new Decimal(twin) : BigInt(twin);
  if (typeof value === 'object' && value !== null) {
    const [members, twins] = [value, twin] as [Members, Members];
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      members[key] = withDigits(members[key] ?? null, twins[key] ?? null);
    }
  }
  return value;
}
