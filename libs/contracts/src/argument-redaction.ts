import { z } from 'zod';

/** The step of a path that stands for any number of levels. */
export const ANY_DEPTH = '**';

const STEP = /\.?([^.,[\]\s"']+)|\[(\*|\d*)\]|\[(?:"([^"]*)"|'([^']*)')\]/gy;

/** The names that lead to a value, each with `*` as wildcard. Null unless it is a path, in JSONPath's or a pointer's style. */
export function parseArgumentPath(written: string): string[] | null {
  const path = written.trim();
  if (path.startsWith('/')) {
    const names = path.slice(1).split('/');
    return names.includes('') ? null : names.map((name) => name.replaceAll('~1', '/').replaceAll('~0', '~'));
  }
  const text = path
    .replace(/^\$(?=[.[]|$)/, '')
    .replace(/"[^"]*"|'[^']*'|\.\./g, (found) => (found === '..' ? '.**.' : found));
  const steps = [...text.matchAll(STEP)];
  if (text === '' || steps.map(([step]) => step).join('') !== text) return null;
  return steps.map(([, name, index, quoted, singlyQuoted]) => name ?? quoted ?? singlyQuoted ?? (index || '*'));
}

const pathSchema = z
  .string()
  .max(256)
  .refine((path) => parseArgumentPath(path) !== null, 'must be one path, such as card.number or ["a name"]');

/** What a source keeps out of the log and webhooks: the arguments at `paths`, and the matches of RE2 `patterns`. */
export const argumentRedactionSchema = z.strictObject({
  paths: z.array(pathSchema).max(100).default([]),
  patterns: z.array(z.string().min(1).max(1000)).max(100).default([]),
});
export type ArgumentRedaction = z.infer<typeof argumentRedactionSchema>;
