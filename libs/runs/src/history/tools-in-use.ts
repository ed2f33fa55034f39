import { textOf, type Turn } from '@toolgate/conversation';
import { foundNames, SEARCH_NAME } from '@toolgate/tool-call';

/**
 * For each search and call of a history, oldest first, the names of its tools, best first. An app can write any name
 * here, so it is only ever looked up among the tools that policy shows.
 */
export function toolsInUse(turns: readonly Turn[]): string[][] {
  const searches = new Set<string>();
  return turns.flatMap(({ parts }) =>
    parts.flatMap((part): string[][] => {
      if (part.type === 'tool-result') return searches.delete(part.callId) ? [foundNames(textOf(part.content))] : [];
      if (part.type !== 'tool-call') return [];
      if (part.name === SEARCH_NAME) searches.add(part.id);
      return [[part.name]];
    }),
  );
}
