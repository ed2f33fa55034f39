/** Tool names with `*` as wildcard. Null allows all. */
export type Allowlist = string[] | null;

function covers(pattern: string, name: string): boolean {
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

export const allows = (list: Allowlist, name: string): boolean =>
  list === null || list.includes(name) || list.some((pattern) => pattern.includes('*') && covers(pattern, name));

/** In the list, a name with `*` would be a pattern, and so let a server allow tools that nobody ticked. */
export const canBeListed = (name: string): boolean => !name.includes('*');

/**
 * The list with one tool ticked or not. A pattern that covers an unticked tool gives way to the names, out of
 * `offered`, of the others that it covers. Every other entry stays.
 */
export function withTool(list: Allowlist, name: string, ticked: boolean, offered: string[]): Allowlist {
  if (ticked) return allows(list, name) || !canBeListed(name) ? list : [...(list ?? []), name];
  const entries = (list ?? ['*']).flatMap((pattern) =>
    covers(pattern, name)
      ? offered.filter((other) => other !== name && canBeListed(other) && covers(pattern, other))
      : pattern,
  );
  return [...new Set(entries)];
}

/** For resources and prompts. A template's `{variable}` is a wildcard too. */
const coversItem = (pattern: string, name: string): boolean => covers(pattern.replace(/\{[^{}]*\}/g, '*'), name);

export const allowsItem = (list: string[], name: string): boolean => list.some((entry) => coversItem(entry, name));

/** As `withTool`. Unticking a resource also unticks each template that would still allow it. */
export function withItem(list: string[], name: string, ticked: boolean, offered: string[]): string[] {
  if (ticked) return allowsItem(list, name) || !canBeListed(name) ? list : [...list, name];
  const others = offered.filter((other) => canBeListed(other) && !coversItem(other, name));
  const entries = list.flatMap((pattern) =>
    coversItem(pattern, name) ? others.filter((other) => coversItem(pattern, other)) : pattern,
  );
  return [...new Set(entries)];
}
