import type { ModelScript } from '@toolgate/testing';
import { calling, thenEcho } from '../harness/scene';

export const SEARCH = 'toolgate__search_tools';
export const FOUND = 'These tools can be called now:';

export const TOOLS = [
  { name: 'book', description: 'Reserves a shelf for a pallet.' },
  { name: 'peek', description: 'Counts the crates in stock.' },
  { name: 'purge', description: 'Destroys all crates.' },
  { name: 'rates.list', description: 'Gives the prices of freight.' },
];

export const fillers = (length: number) => Array.from({ length }, (_, n) => ({ name: `filler_${n}` }));

export const searching = (query: string) => calling(SEARCH, { query });

/** Searches, calls the best match, and repeats both results. */
export const findAndCall =
  (query: string): ModelScript =>
  (request) =>
    request.round === 1
      ? calling(request.results.at(-1)!.split('\n')[1]!)
      : (thenEcho(searching(query)) as any)(request);

export const DEFERRED = { server: { tools: TOOLS }, source: { defer_loading: true } };
