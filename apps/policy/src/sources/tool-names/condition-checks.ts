import { itemKindOf, namesInCondition, type ConditionNames, type ValuePath } from '@toolgate/decision';
import { KnownNames } from '@toolgate/naming';
import { didYouMean, type Problem } from '../../changes/review';
import type { KnownTool } from '../catalog/known-tool';
import type { KnownSources, MatchedSources } from './known-sources';
import { splitPattern, labelProblem, notChecked, patternProblem, toolProblem } from './name-problems';
import { undeclaredArgument } from './undeclared-argument';

const HINTS = new KnownNames(['title', 'readOnlyHint', 'destructiveHint', 'idempotentHint', 'openWorldHint']);

/** Starts the label of an inline server that took a registered one. */
const INLINE = 'inline:';

const NO_NAMES: ConditionNames = { args: [], tools: [], sources: [], annotations: [], called: [] };

/** The tools that a rule covers. */
interface Covered extends MatchedSources {
  /** Whether the rule also names a source that is not registered, whose tools may be anything. */
  readonly open: boolean;
}

/** A check for each name in a condition, by a key that is the same wherever that name is written. */
export function conditionChecks(
  when: string,
  patterns: readonly string[],
): Map<string, (known: KnownSources) => Problem | null> {
  const { args, tools, sources, annotations, called } = namesIn(when);
  const coverage = new WeakMap<KnownSources, Covered>();
  const covered = (known: KnownSources): Covered => {
    if (!coverage.has(known)) coverage.set(known, coveredBy(known, patterns));
    return coverage.get(known) as Covered;
  };
  const checks = new Map<string, (known: KnownSources) => Problem | null>();
  // The arguments of resources and prompts are not known.
  const coversItems = patterns.some((pattern) => itemKindOf(splitPattern(pattern)[1]));
  for (const path of coversItems ? [] : args) {
    checks.set(`argument ${JSON.stringify(path)}`, (known) => argumentProblem(known, covered(known), path));
  }
  for (const tool of tools) checks.set(`tool ${tool}`, (known) => toolNameProblem(known, covered(known), tool));
  for (const label of sources) checks.set(`source ${label}`, (known) => sourceProblem(known, label));
  for (const hint of annotations) checks.set(`hint ${hint}`, () => hintProblem(hint));
  for (const name of called) checks.set(`called ${name}`, (known) => calledProblem(known, name));
  return checks;
}

/** A stored condition that does not parse has no names. It matches every call. */
function namesIn(when: string): ConditionNames {
  try {
    return namesInCondition(when);
  } catch {
    return NO_NAMES;
  }
}

function coveredBy(known: KnownSources, patterns: readonly string[]): Covered {
  const [labels, unlisted] = [new Set<string>(), new Set<string>()];
  const tools = new Map<string, KnownTool[]>();
  let open = false;
  for (const [label, tool] of patterns.map(splitPattern)) {
    const matched = known.sourcesMatching(label);
    open ||= matched.labels.length === 0;
    known.count(matched.labels.length);
    for (const each of matched.labels) labels.add(each);
    for (const each of matched.unlisted) unlisted.add(each);
    for (const name of known.matching(matched.names, tool)) {
      tools.set(name, [...new Set([...(tools.get(name) ?? []), ...(matched.tools.get(name) ?? [])])]);
    }
  }
  return { labels: [...labels], unlisted: [...unlisted], names: new KnownNames(tools.keys()), tools, open };
}

function argumentProblem(known: KnownSources, { tools, unlisted, open }: Covered, path: ValuePath): Problem | null {
  if (tools.size === 0 && unlisted.length > 0)
    return { text: `the condition ${notChecked(unlisted)}`, misspelt: false };
  const schemas = [...tools.values()].flatMap((namesakes) => namesakes.map((tool) => tool.inputSchema));
  const found = undeclaredArgument(known, schemas, path);
  if (!found) return null;
  const verdict = unlisted.length > 0 ? notChecked(unlisted) : 'is an argument of no known tool that the rule covers.';
  return {
    text: `'${found.written}' ${verdict}${didYouMean(found.meant)}`,
    misspelt: found.meant !== null && unlisted.length === 0 && !open,
  };
}

function toolNameProblem(known: KnownSources, covered: Covered, tool: string): Problem | null {
  if (covered.names.has(tool) || itemKindOf(tool)) return null;
  if (covered.labels.some((label) => known.sourcesMatching(label).names.has(tool))) {
    return { text: `'${tool}' is not among the tools that the rule covers.`, misspelt: false };
  }
  const problem = toolProblem(known, covered, tool, { exact: true });
  return problem && { ...problem, misspelt: problem.misspelt && !covered.open };
}

function sourceProblem(known: KnownSources, label: string): Problem | null {
  return label.startsWith(INLINE) && known.labels.has(label.slice(INLINE.length)) ? null : labelProblem(known, label);
}

/** A server may give hints of its own, so only a misspelling of a standard hint is reported. */
function hintProblem(hint: string): Problem | null {
  const meant = HINTS.nearest(hint);
  return meant === null ? null : { text: `'${hint}' is not one of MCP's hints.${didYouMean(meant)}`, misspelt: true };
}

function calledProblem(known: KnownSources, name: string): Problem | null {
  if (name.startsWith(INLINE)) return null;
  if (name.includes('/')) return patternProblem(known, name, true);
  const { labels, names } = known.sourcesMatching('*');
  known.count(names.size + labels.length);
  const tool = names.has(name) ? name : names.nearestTool(name, labels);
  const owners = tool === null ? [] : labels.filter((label) => known.sourcesMatching(label).names.has(tool));
  const label = owners.find((each) => name.startsWith(each)) ?? owners[0];
  const text = `'${name}' is never in run.called, which holds 'label/tool' names.`;
  return { text: text + didYouMean(label === undefined ? null : `${label}/${tool}`), misspelt: label !== undefined };
}
