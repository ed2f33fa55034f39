import { matchesAnyPattern, matchesPattern } from '@toolgate/decision';

/**
 * Which of a server's tools its client offers, as a source's two lists. Where those cannot say exactly the same, they
 * allow less.
 */
export class ToolLimits {
  allowed: string[] | null = null;
  readonly denied = new Set<string>();
  /** Those that the client asks its user about. */
  readonly asked = new Set<string>();
  readonly notes = new Set<string>();

  deny(patterns: readonly string[]): void {
    // A source's lists have no wildcard for one character.
    for (const pattern of patterns) this.denied.add(pattern.replace(/[?*]+/g, '*'));
  }

  ask(patterns: readonly string[]): void {
    for (const pattern of patterns) this.asked.add(pattern);
  }

  /** Each such list narrows those before it. */
  allowOnly(patterns: readonly string[]): void {
    if (patterns.includes('*')) return;
    const before = this.allowed ?? ['*'];
    const within = (these: readonly string[], those: readonly string[]): string[] =>
      these.filter((pattern) => matchesAnyPattern(those, pattern));
    this.allowed = [...new Set([...within(patterns, before), ...within(before, patterns)])];
  }

  /** Rules of which the last that matches a tool decides. */
  applyInOrder(rules: readonly { pattern: string; allows: boolean }[]): void {
    let allowed: string[] | null = null;
    let denied: string[] = [];
    for (const { pattern, allows } of rules) {
      if (pattern === '*') [allowed, denied] = [allows ? null : [], []];
      else if (!allows) denied.push(pattern.replace(/[?*]+/g, '*'));
      else if (!pattern.includes('?')) {
        allowed?.push(pattern);
        denied = denied.filter((earlier) => !matchesPattern(pattern, earlier));
        if (matchesAnyPattern(denied, pattern)) {
          this.notes.add(`${pattern} stays denied, since a source's denied tools can have no exception.`);
        }
      }
    }
    if (allowed) this.allowOnly(allowed);
    this.deny(denied);
  }

  describe(): string[] {
    const { allowed, denied, asked } = this;
    return [
      allowed && (allowed.length > 0 ? `Only these tools are allowed: ${allowed.join(', ')}.` : 'No tool is allowed.'),
      denied.size > 0 && `Denied tools: ${[...denied].join(', ')}.`,
      asked.size > 0 && `Its client asks before it calls ${[...asked].join(', ')}. Here that takes a rule.`,
      ...this.notes,
    ].filter((note) => typeof note === 'string');
  }
}

/**
 * Clients put a server's name before each of its tools' names. These are the patterns that a tool's own name must match
 * for `prefix` and that name to match `pattern`, in which `*` and `?` are wildcards.
 */
export function patternsAfter(prefix: string, pattern: string): string[] {
  const glob = pattern.replace(/\*+/g, '*');
  let places = [0];
  for (const character of prefix) {
    const next = places
      .flatMap((at) => (glob[at] === '*' ? [at, at + 1] : at))
      .flatMap((at) => (glob[at] === '*' ? at : glob[at] === character || glob[at] === '?' ? at + 1 : []));
    places = [...new Set(next)];
    if (places.length === 0) return [];
  }
  const rests = places.map((at) => glob.slice(at)).filter(Boolean);
  return rests.includes('*') ? ['*'] : rests;
}
