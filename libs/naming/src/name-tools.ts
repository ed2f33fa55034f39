import { hash } from 'node:crypto';

export interface ToolRef {
  readonly label: string;
  /** The server's own name for the tool. */
  readonly tool: string;
}

const MAX_LENGTH = 64;
const LEGAL = /^[\w-]{1,64}$/;
const SUFFIX_LENGTH = 8;
/**
 * A label that is too long is cut before the tool's name is, down to this length, so that the model still reads what
 * the tool does.
 */
const MIN_LABEL_LENGTH = 16;

/** The name that a tool has unless a provider would refuse it or another tool has it too. */
export function qualifiedName(label: string, tool: string): string {
  return `${label}__${tool}`;
}

/**
 * The names that a model sees, in the order given. Each is legal for providers, leads back to one label and tool,
 * and does not depend on the order. Route by these names as a table: they cannot be split.
 */
export function nameTools(tools: readonly ToolRef[]): string[] {
  const plain = tools.map(({ label, tool }) => qualifiedName(label, tool));
  const seen = new Set<string>();
  const shared = new Set<string>();
  for (const name of plain) (seen.has(name) ? shared : seen).add(name);

  const names = tools.map((ref, index) => {
    const name = plain[index] as string;
    return LEGAL.test(name) && !shared.has(name) ? name : suffixedName(ref, 0);
  });
  return new Set(names).size === names.length ? names : resolveClashes(tools, names);
}

/** False only if no tool of the source `label` can have this name. */
export function mayOwnName(label: string, name: string): boolean {
  const shortened = label.length > MIN_LABEL_LENGTH && name.at(-SUFFIX_LENGTH - 1) === '_';
  return name.startsWith(shortened ? label.slice(0, MIN_LABEL_LENGTH) : qualifiedName(label, ''));
}

/** A server can name a tool after another's suffixed name. That name stays with its owner, and the rest move on. */
function resolveClashes(tools: readonly ToolRef[], names: string[]): string[] {
  const claims = tools.map((ref, index) => ({ ref, index, id: identity(ref), wish: names[index] as string }));
  const rank = ({ ref, wish }: (typeof claims)[number]): number => Number(wish === qualifiedName(ref.label, ref.tool));
  claims.sort((a, b) => rank(a) - rank(b) || (a.id < b.id ? -1 : Number(a.id > b.id)));

  const owners = new Map<string, string>();
  for (const { id, wish } of claims) if (!owners.has(wish)) owners.set(wish, id);
  for (const { ref, index, id, wish } of claims) {
    let name = wish;
    for (let attempt = 0; (owners.get(name) ?? id) !== id; attempt++) name = suffixedName(ref, attempt);
    owners.set(name, id);
    names[index] = name;
  }
  return names;
}

function identity({ label, tool }: ToolRef): string {
  return JSON.stringify([label, tool]);
}

function suffixedName(ref: ToolRef, attempt: number): string {
  const suffix = hash('sha256', `${identity(ref)}${attempt}`).slice(0, SUFFIX_LENGTH);
  const room = MAX_LENGTH - SUFFIX_LENGTH - 1;
  const label = ref.label.slice(0, Math.max(MIN_LABEL_LENGTH, room - qualifiedName('', ref.tool).length));
  return `${qualifiedName(label, ref.tool)
    .slice(0, room)
    .replace(/[^\w-]/g, '_')}_${suffix}`;
}
