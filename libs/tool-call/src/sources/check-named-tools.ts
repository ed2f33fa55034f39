import { invalidField } from '@toolgate/contracts';
import { matchesPattern, visibility } from '@toolgate/decision';
import { KnownNames, listItems, withoutLabel } from '@toolgate/naming';
import { cleanServerText } from '../content/clean-definition';
import { subjectOf, type LoadedSource } from './loaded-source';
import type { NamedTools } from './source-request';
import { toolsByName } from './tools-by-name';

/** How many unknown names of one list are checked for misspelling. Each is compared with every tool of the source. */
const MAX_COMPARED = 100;
const MAX_QUOTED = 5;
const MAX_QUOTED_LENGTH = 128;

const quote = (name: string): string => `'${name.slice(0, MAX_QUOTED_LENGTH)}'`;

/**
 * Throws a 400 if the request misspells one of the source's tools, and gives a warning for each list with other names
 * that select nothing. A tool that policy hides is reported as a missing one is, and is never suggested.
 */
export function checkNamedTools(loaded: LoadedSource): string[] {
  const { request, policy, catalog } = loaded;
  if (!request.named?.length) return [];
  const tools = toolsByName(catalog);
  const isShown = (name: string): boolean => {
    const tool = tools.get(name);
    return !!tool && visibility(policy.snapshot, { ...subjectOf(loaded, tool), requested: null }).visible;
  };
  return request.named.flatMap((list) => {
    const missing = list.names.filter((name) => !isShown(name));
    if (missing.length === 0) return [];
    // A name that the server once listed was spelt right, and a hold on it follows the rename.
    const former = new Set(loaded.source?.known_tools.map(({ name }) => name));
    const unknown = missing.filter((name) => !tools.has(name) && !former.has(name)).slice(0, MAX_COMPARED);
    refuseMisspelt(loaded, list, unknown, [...tools.keys()].filter(isShown));
    const more = missing.length > MAX_QUOTED ? ` or ${missing.length - MAX_QUOTED} more` : '';
    const quoted = missing.slice(0, MAX_QUOTED).map(quote).join(', ');
    return `MCP server '${request.label}' offers no tool ${quoted}${more}, which '${list.param}' names.`;
  });
}

function refuseMisspelt(
  loaded: LoadedSource,
  { param, names, restricts }: NamedTools,
  unknown: string[],
  shown: string[],
): void {
  const known = new KnownNames(shown);
  const labels = [loaded.request.label, loaded.label];
  for (const name of unknown) {
    const refuse = (advice: string): Error =>
      invalidField(
        param,
        `'${loaded.request.label}' has no tool ${quote(name)}. ${cleanServerText(advice, loaded.target)}`,
      );
    const items = listItems(name);
    if (items.length > 1 && items.some((item) => known.has(item) || known.has(withoutLabel(item, labels)))) {
      throw refuse(`Give each name as an entry of its own: ${items.slice(0, MAX_QUOTED).map(quote).join(', ')}.`);
    }
    const isPattern = restricts && name.includes('*') && name.length <= MAX_QUOTED_LENGTH;
    const covered = isPattern ? shown.find((tool) => matchesPattern(name, tool)) : undefined;
    if (covered !== undefined) throw refuse(`A request takes exact names, with no *. Did you mean ${quote(covered)}?`);
    const meant = known.nearestTool(name, labels);
    // A list that also has the right name does what its author wants.
    if (meant !== null && !names.includes(meant)) throw refuse(`Did you mean ${quote(meant)}?`);
  }
}
