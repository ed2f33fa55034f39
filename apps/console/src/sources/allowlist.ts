/** Names with `*` as wildcard. Null allows all. */
export type Allowlist = string[] | null;

export type Noun = 'tool' | 'resource' | 'prompt';

export function matches(pattern: string, name: string): boolean {
  const [head = '', ...parts] = pattern.split('*');
  const tail = parts.pop();
  if (tail === undefined) return pattern === name;
  let at = head.length;
  for (const part of parts) {
    at = name.indexOf(part, at);
    if (at === -1) return false;
    at += part.length;
  }
  return name.startsWith(head) && name.endsWith(tail) && at <= name.length - tail.length;
}

/** For resources and prompts, a template's `{variable}` is a wildcard too. */
const covers = (noun: Noun, entry: string, name: string): boolean =>
  matches(noun === 'tool' ? entry : entry.replace(/\{[^{}]*\}/g, '*'), name);

const isPattern = (entry: string): boolean => /[*{]/.test(entry);

export const allows = (noun: Noun, list: Allowlist, name: string): boolean =>
  list === null || list.includes(name) || list.some((entry) => isPattern(entry) && covers(noun, entry, name));

/** In the list, a name with `*` would be a pattern, and so let a server allow tools that nobody ticked. */
export const canBeListed = (name: string): boolean => !name.includes('*');

export const withTicked = (noun: Noun, list: Allowlist, names: string[]): Allowlist =>
  list && [...list, ...names.filter((name) => canBeListed(name) && !allows(noun, list, name))];

/**
 * A pattern that covers one of `names` gives way to the others that it covers, out of `offered`, but not to a template
 * that would still allow one of `names`. Every other entry stays.
 */
export function withUnticked(noun: Noun, list: Allowlist, names: string[], offered: string[]): string[] {
  const unticked = new Set(names);
  const isInTheWay = (entry: string): boolean =>
    unticked.has(entry) || (isPattern(entry) && names.some((name) => covers(noun, entry, name)));
  const others = offered.filter((other) => canBeListed(other) && !isInTheWay(other));
  const entries = (list ?? ['*']).flatMap((entry) => {
    if (!isInTheWay(entry)) return entry;
    return isPattern(entry) ? others.filter((other) => covers(noun, entry, other)) : [];
  });
  return [...new Set(entries)];
}

export const hasSameEntries = (a: Allowlist, b: Allowlist): boolean =>
  JSON.stringify(a?.toSorted()) === JSON.stringify(b?.toSorted());
