import { memoize } from '@toolgate/contracts';
import { foldResourceName, itemKindOf, resourceReadings } from './item-names';

type Matcher = (text: string) => boolean;

/** `*` stands for any characters, `/` and line breaks included. Every other character stands for itself. */
export function matchesPattern(pattern: string, text: string): boolean {
  return compilePattern(pattern)(text);
}

export function matchesAnyPattern(patterns: readonly string[], text: string): boolean {
  const { exact, wild } = compileList(patterns);
  return exact.has(text) || wild.some((matches) => matches(text));
}

/** For `label/tool` patterns. Each half is matched alone, so a `/` in a tool's name cannot pose as the separator. */
export function coversTool(patterns: readonly string[], label: string, tool: string): boolean {
  return compileToolList(patterns).some((entry) => entry.label(label) && coversName(entry.tools, tool));
}

/** For a list that restricts. It covers a resource under any spelling of its URI, with or without a query. */
function coversName(patterns: readonly string[], name: string): boolean {
  if (matchesAnyPattern(patterns, name)) return true;
  if (itemKindOf(name) !== 'resource') return false;
  const readings = resourceReadings(name);
  const folded = resourcePatterns(patterns);
  return readings.some((reading) => matchesAnyPattern(folded, reading) || matchesAnyPattern(folded, `${reading}/`));
}

/** A template's `{variable}` stands for any characters. */
const resourcePatterns = memoize((patterns: readonly string[]) =>
  patterns.map((pattern) => foldResourceName(pattern.replace(/\{[^{}]*\}/g, '*'))),
);

export function coversLabel(patterns: readonly string[], label: string): boolean {
  return compileToolList(patterns).some((entry) => entry.label(label));
}

/**
 * Matches the pieces between `*`s from left to right. The earliest match of each is always right, so nothing
 * backtracks.
 */
function compilePattern(pattern: string): Matcher {
  const [head = '', ...pieces] = pattern.split('*');
  const tail = pieces.pop();
  if (tail === undefined) return (text) => text === pattern;
  return (text) => {
    if (!text.startsWith(head)) return false;
    let at = head.length;
    for (const piece of pieces) {
      const found = text.indexOf(piece, at);
      if (found === -1) return false;
      at = found + piece.length;
    }
    return text.length - at >= tail.length && text.endsWith(tail);
  };
}

const compileList = memoize((patterns: readonly string[]) => ({
  exact: new Set(patterns),
  wild: patterns.filter((pattern) => pattern.includes('*')).map(compilePattern),
}));

const compileToolList = memoize((patterns: readonly string[]) => {
  const byLabel = new Map<string, string[]>();
  for (const pattern of patterns) {
    const slash = pattern.indexOf('/');
    const label = slash === -1 ? '*' : pattern.slice(0, slash);
    const tools = byLabel.get(label) ?? [];
    tools.push(pattern.slice(slash + 1));
    byLabel.set(label, tools);
  }
  return [...byLabel].map(([label, tools]) => ({ label: compilePattern(label), tools }));
});
