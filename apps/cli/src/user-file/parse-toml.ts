import type { Json } from '@toolgate/exact-json';
import { parse, TomlError } from 'smol-toml';
import { FileError } from './file-error';

const OPTIONS = { integersAsBigInt: 'asNeeded', unsafeKeyBehaviour: 'throw', maxDepth: 64 } as const;
const TABLE = /^\s*\[([^[\]]{1,1000})\]/;
const KEY = /^\s*([\w"'][\w"'. -]{0,1000})=/;

/** A TOML file's value, and the line on which each table and key first appears. */
export function parseToml(path: string, text: string): { value: Json; lines: Map<string, number> } {
  try {
    const json = JSON.stringify(parse(text, OPTIONS), (_, it: unknown) => (typeof it === 'bigint' ? String(it) : it));
    return { value: JSON.parse(json) as Json, lines: fieldLines(text) };
  } catch (error) {
    if (error instanceof RangeError) throw new FileError(path, [{ message: 'is nested too deeply' }]);
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message quotes the file, which may hold secrets.
    const [, problem] = /^Invalid TOML document: ([a-zA-Z ,-]*)/.exec(error.message) ?? [];
    const hint = problem?.includes('escape') ? '; put a Windows path between single quotes' : '';
    throw new FileError(path, [{ line: error.line, message: `is not valid TOML here (${problem?.trim()})${hint}` }]);
  }
}

/** The parser keeps no positions. These serve only messages, so a line inside a long string may pass for a key. */
function fieldLines(text: string): Map<string, number> {
  const lines = new Map<string, number>();
  const stepsOf = (key: string): string[] =>
    [...key.matchAll(/"([^"]*)"|'([^']*)'|[\w-]+/g)].slice(0, 8).map(([bare, one, other]) => one ?? other ?? bare);
  let table: string[] = [];
  for (const [index, line] of text.split('\n').entries()) {
    const [header, key] = [TABLE.exec(line)?.[1], KEY.exec(line)?.[1]];
    if (header) table = stepsOf(header);
    else if (!key) continue;
    const steps = [...table, ...stepsOf(key ?? '')].slice(0, 3);
    for (const depth of steps.keys()) {
      const field = steps.slice(0, depth + 1).join('.');
      if (!lines.has(field)) lines.set(field, index + 1);
    }
  }
  return lines;
}
