import { itemKindOf } from '@toolgate/decision';
import { listItems, qualifiedName, withoutLabel, type KnownNames } from '@toolgate/naming';
import { didYouMean, type Problem } from '../../changes/review';
import type { KnownSources, MatchedSources } from './known-sources';
import { nearestPattern } from './nearest-pattern';

const MAX_QUOTED_LABELS = 3;
const NEARLY_AN_ITEM = /^(resource|prompt)s?[:/](.*)/is;
const SEVERAL_ITEMS = /[,;]\s|[\r\n]|[,;\s][a-z][\w+.-]{0,30}:\/\/|^[\w*-]+,/i;

/** How a name is written where it stands. */
interface Form {
  /** What comes before the tool's own name, such as `desk/`. */
  prefix?: string;
  /** Whether `*` stands only for itself, as it does in a condition. */
  exact?: boolean;
}

/** The label and the tool of `label/tool`. A lone `*` is both. */
export function splitPattern(pattern: string): [label: string, tool: string] {
  const slash = pattern.indexOf('/');
  return slash === -1 ? ['*', pattern] : [pattern.slice(0, slash), pattern.slice(slash + 1)];
}

/** For `label/tool`, as rules and keys have it. */
export function patternProblem(known: KnownSources, pattern: string, exact = false): Problem | null {
  const [label, tool] = splitPattern(pattern);
  if (exact && label.includes('*')) return { text: `'${pattern}' ${LITERAL_STAR}`, misspelt: true };
  if (label === '*' || known.matching(known.labels, label).length > 0) {
    // No list is kept of resources and prompts, so only the word before their name is checked.
    if (itemKindOf(tool)) return null;
    const [, kind, own] = NEARLY_AN_ITEM.exec(tool) ?? [];
    if (kind && known.matching(known.sourcesMatching(label).names, tool).length === 0) {
      const meant = `${label}/${kind.toLowerCase()}:${own}`;
      return { text: `'${pattern}' matches nothing.${didYouMean(meant)}`, misspelt: true };
    }
    return tool === '*' && !exact
      ? null
      : toolProblem(known, known.sourcesMatching(label), tool, { prefix: `${label}/`, exact });
  }
  if (tool.includes(',')) return severalInOne(pattern);
  const meant = nearestName(known, known.labels, label);
  const text = `'${pattern}' names no registered source.${didYouMean(meant && `${meant}/${tool}`)}`;
  if (meant === null) return { text, misspelt: false };
  // `disk/format` is an inline server's tool, however near to `desk` its label is.
  const misspelt = meant.toLowerCase() === label.toLowerCase() || tool === '*' || mayHave(known, meant, tool);
  return { text, misspelt };
}

export function labelProblem(known: KnownSources, label: string): Problem | null {
  if (known.labels.has(label)) return null;
  const meant = nearestName(known, known.labels, label);
  return { text: `'${label}' is not a registered source.${didYouMean(meant)}`, misspelt: meant !== null };
}

/** For a tool's own name, or a pattern of such names. */
export function toolProblem(
  known: KnownSources,
  matched: MatchedSources,
  tool: string,
  form: Form = {},
): Problem | null {
  const { prefix = '', exact = false } = form;
  const { labels, names, unlisted } = matched;
  const covers = (pattern: string): boolean => known.matching(names, pattern).length > 0;
  if (exact ? names.has(tool) : covers(tool)) return null;

  const written = prefix + tool;
  const items = listItems(tool);
  if (tool.includes(',') || (items.length > 1 && items.some((item) => covers(withoutLabel(item, labels))))) {
    return severalInOne(written);
  }
  if (exact && covers(tool)) return { text: `'${written}' ${LITERAL_STAR}`, misspelt: true };

  const bare = withoutLabel(tool, labels);
  const meant = covers(bare)
    ? bare
    : (nearestName(known, names, tool) ?? (bare === tool ? null : nearestName(known, names, bare)));
  const isQualified = labels.some((label) => tool === `${label}/${bare}` || tool === qualifiedName(label, bare));
  if (isQualified && (meant !== null || unlisted.length > 0)) {
    const text = `'${written}' has a label where only the tool's own name belongs.`;
    return { text: text + didYouMean(prefix + (meant ?? bare)), misspelt: true };
  }
  const verdict = unlisted.length > 0 ? notChecked(unlisted) : 'matches no known tool.';
  return {
    text: `'${written}' ${verdict}${didYouMean(meant && prefix + meant)}`,
    misspelt: meant !== null && unlisted.length === 0,
  };
}

/** For a resource's URI or a prompt's name. No list is kept of those, so it only finds several in one entry. */
export function itemProblem(entry: string): Problem | null {
  if (!SEVERAL_ITEMS.test(entry)) return null;
  return { text: `'${entry}' is read as one name. Give each as an entry of its own.`, misspelt: true };
}

/** The end of a sentence about a name that one of these sources may have. */
export function notChecked(unlisted: readonly string[]): string {
  const quoted = unlisted.slice(0, MAX_QUOTED_LABELS).map((label) => `'${label}'`);
  const more = unlisted.length > quoted.length ? ` and ${unlisted.length - quoted.length} more` : '';
  return `could not be checked, because the tools of ${quoted.join(', ')}${more} could not be listed.`;
}

const LITERAL_STAR = 'is compared as plain text, in which * is no wildcard.';

function severalInOne(written: string): Problem {
  const items = listItems(written).map((item) => `'${item}'`);
  const advice = `Give each as an entry of its own: ${items.join(', ')}.`;
  return { text: `'${written}' is read as one name, which no tool has. ${advice}`, misspelt: true };
}

function nearestName(known: KnownSources, names: KnownNames, written: string): string | null {
  if (written.includes('*')) return nearestPattern(known, names, written);
  known.count(names.size);
  return names.nearest(written);
}

/** False only if the source's tools are known, and none is this one or near it. */
function mayHave(known: KnownSources, label: string, tool: string): boolean {
  const matched = known.sourcesMatching(label);
  return matched.unlisted.length > 0 || (toolProblem(known, matched, tool)?.misspelt ?? true);
}
