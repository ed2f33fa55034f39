import { memoize, type Rule, type SourcePolicy } from '@toolgate/contracts';
import { acceptedHintsOf } from './accepted-hints';
import { checkRule } from './condition/compile-condition';
import { namesInCondition } from './condition/names-in-condition';
import { coversTool, matchesAnyPattern } from './patterns';
import { enforced, expressionsOf } from './rule-program';

/** The tools of one listing. The same listing must be the same object. */
export type Listed = readonly { readonly name: string }[];

/** What a rule's expressions read to tell tools apart: their names or their hints. */
const readBy = memoize((rule: Rule) => {
  const expressions = expressionsOf(rule);
  const text = expressions.map(([, each]) => each).join('\n');
  const names = expressions.flatMap(([role, each]) => (checkRule(each, role) ? [] : [namesInCondition(each)]));
  const tools = new Set(names.flatMap((each) => each.tools));
  return {
    tools,
    called: names.flatMap((each) => each.called),
    /** Such as `tool.name.startsWith("delete")`, which may mean any tool. */
    anyName: tools.size === 0 && /\btool\s*(\.\s*name\b|\[\s*.name)/.test(text),
    hints: /\bannotations\b/.test(text),
  };
});

/** Whether a rule that covers the tool reads its hints. */
export function hintsMatter(rules: readonly Rule[], label: string, tool: string): boolean {
  return enforced(rules).some((rule) => readBy(rule).hints && coversTool(rule.tools, label, tool));
}

const suspects = memoize((source: SourcePolicy) =>
  memoize((rules: readonly Rule[]) => memoize((listed: Listed) => findSuspects(source, enforced(rules), listed))),
);

/** Whether a tool with no accepted definition may be, under another name, one that a rule or `denied_tools` holds. */
export function mayBeRenamed(source: SourcePolicy, rules: readonly Rule[], listed: Listed, tool: string): boolean {
  return !acceptedHintsOf(source).has(tool) && suspects(source)(rules)(listed).has(tool);
}

/** The names of the tools that have disappeared, any of which a tool with no accepted definition may be. */
export function formerNames(source: SourcePolicy, listed: Listed, tool: string): string[] {
  return acceptedHintsOf(source).has(tool) ? [] : missingFrom(source, new Set(listed.map(({ name }) => name)));
}

function missingFrom({ known_tools }: SourcePolicy, listed: ReadonlySet<string>): string[] {
  return known_tools
    .filter(({ name, presence }) => presence === 'missed' || (presence === 'expected' && !listed.has(name)))
    .map(({ name }) => name);
}

function findSuspects(source: SourcePolicy, rules: readonly Rule[], listed: Listed): Set<string> {
  const { label } = source;
  const names = new Set(listed.map(({ name }) => name));
  const gone = goneTools(source, rules, names);
  const accepted = acceptedHintsOf(source);
  // A tool that comes back under its own name is not a rename of itself.
  const isOther = (lost: string[], name: string): boolean => lost.length > 1 || lost[0] !== name;
  const found = new Set<string>();
  const suspect = (lost: string[], escapes: (name: string) => boolean = () => true): void => {
    if (lost.length === 0) return;
    for (const name of names) if (!accepted.has(name) && isOther(lost, name) && escapes(name)) found.add(name);
  };

  suspect(gone.filter((name) => matchesAnyPattern(source.denied_tools, name)));
  for (const rule of rules) {
    const { tools, called, anyName, hints } = readBy(rule);
    const covers = (name: string): boolean => coversTool(rule.tools, label, name);
    const covered = gone.filter(covers);
    const hadHints = (name: string): boolean => Object.keys(accepted.get(name) ?? {}).length > 0;
    suspect(covered, (name) => !covers(name));
    suspect(covered.filter((name) => anyName || tools.has(name) || (hints && hadHints(name))));
    if (called.length > 0) suspect(gone.filter((name) => called.includes(`${label}/${name}`)));
  }
  return found;
}

function goneTools(source: SourcePolicy, rules: readonly Rule[], listed: ReadonlySet<string>): string[] {
  if (source.pins !== null) return missingFrom(source, listed);
  // What the source once listed could not be looked up, so it may have listed any name that policy spells out.
  const prefix = `${source.label}/`;
  const patterns = rules.flatMap((rule) => rule.tools.filter((pattern) => pattern.startsWith(prefix)));
  return [...source.denied_tools, ...patterns.map((pattern) => pattern.slice(prefix.length))].filter(
    (name) => !name.includes('*') && !listed.has(name),
  );
}
