import { isJsonObject, JsonError, type Json, type JsonObject } from './json';
import { outline } from './outline';
import { parseOutlined } from './parse-json';

/** A call's arguments: `value` is what is judged, `text` is what is sent and logged. They cannot disagree. */
export interface Arguments {
  /** One line of JSON, safe to splice into a larger document. */
  readonly text: string;
  readonly value: JsonObject;
}

/** Blank text means no arguments. A repeated key is refused, because parsers differ on which one wins. */
export function parseArguments(written: string): Arguments {
  const text = written.trim() || '{}';
  const shape = outline(text, { limited: true });
  const value = parseOutlined(text, shape);
  if (!isJsonObject(value)) throw new JsonError('is not a JSON object');
  if (countMembers(value) !== shape.members) throw new JsonError('repeats a key');
  // In valid JSON a line break can only be white space between tokens. UTF-8 cannot carry a lone surrogate unescaped.
  return { text: text.replace(/[\r\n]/g, ' ').replace(/\p{Surrogate}/gu, escapeUnit), value };
}

function escapeUnit(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16)}`;
}

function countMembers(value: Json | undefined): number {
  if (!Array.isArray(value) && !isJsonObject(value)) return 0;
  const members: (Json | undefined)[] = Object.values(value);
  return members.reduce<number>((sum, member) => sum + countMembers(member), Array.isArray(value) ? 0 : members.length);
}
