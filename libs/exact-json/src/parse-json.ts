import { JsonError, type Json } from './json';
import { outline, type Outline } from './outline';

/**
 * `JSON.parse`, keeping large integers exact and refusing deep nesting.
 * The native parser does the work: it is several times faster than one in JavaScript, and `__proto__` stays a key.
 */
export function parseJson(text: string): Json {
  return parseOutlined(text, outline(text));
}

/** Undefined where `parseJson` would refuse the text. */
export function tryParseJson(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

export function parseOutlined(text: string, { longIntegers }: Outline): Json {
  const value = parseNatively(text);
  if (longIntegers.length === 0) return value;

  // A second parse with those integers in quotes has the same shape, and holds their digits.
  let quoted = '';
  let copied = 0;
  for (const { start, end } of longIntegers) {
    quoted += `${text.slice(copied, start)}"${text.slice(start, end)}"`;
    copied = end;
  }
  return withDigits(value, parseNatively(quoted + text.slice(copied)));
}

function parseNatively(text: string): Json {
  try {
    return JSON.parse(text) as Json;
  } catch (error) {
    const position = /at position \d+/.exec((error as Error).message);
    throw new JsonError(position ? `is not valid JSON (${position[0]})` : 'is not valid JSON');
  }
}

function withDigits(value: Json, twin: Json): Json {
  if (typeof value === 'number') return typeof twin === 'string' && !Number.isSafeInteger(value) ? BigInt(twin) : value;
  if (typeof value === 'object' && value !== null) {
    const members = value as Record<string, Json>;
    for (const [key, member] of Object.entries(members)) {
      members[key] = withDigits(member, (twin as Record<string, Json>)[key] ?? null);
    }
  }
  return value;
}
