import { callsOf, type Turn } from '@toolgate/conversation';
import { SEARCH_NAME } from '@toolgate/tool-call';
import type { JournalState } from '../journal/journal-state';
import { wrote } from './wrote';

/**
 * Some clients keep a vendor's own search items and drop the MCP calls beside them. If the run's reply at `at` has come
 * back so, this gives the end of its last search's results, up to which the run's rounds should replace the history.
 */
export function endOfKeptSearches(turns: readonly Turn[], at: number, journal: JournalState): number | undefined {
  const made = [...journal.rounds].flatMap(([step, { turn }]) =>
    callsOf(turn).filter(({ id }) => journal.call(step, id)?.state === 'settled'),
  );
  const others = new Set(made.flatMap(({ name }) => (name === SEARCH_NAME ? [] : name)));
  if (others.size === 0 || !made.some(({ name }) => name === SEARCH_NAME)) return undefined;

  const isOwn = wrote(journal);
  let end: number | undefined;
  let searchesOnly = true;
  for (let place = at; turns[place] && isOwn(turns[place] as Turn); place++) {
    const turn = turns[place] as Turn;
    const calls = callsOf(turn);
    if (calls.some(({ name }) => others.has(name))) return undefined;
    searchesOnly &&= calls.every(({ name }) => name === SEARCH_NAME);
    if (turn.role === 'tool' && searchesOnly) end = place + 1;
  }
  return end;
}
