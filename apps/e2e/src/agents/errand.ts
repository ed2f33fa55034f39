import type { ModelScript, ScriptedCall, ScriptedTool } from '@toolgate/testing';
import type { Task } from './tasks';

/*
 * The errand: ask the server for a shelf, read an item from a file, and book the item on that shelf. Each value is known
 * only from a result, so the answer is right only if every result came back through the agent's history.
 */
export const PROMPT = 'Book the item in note.txt on a free shelf.';
export const NOTE = 'item-5821';
export const ANSWER = 'Booked item-5821 on shelf-3907 as ticket-6644.';
export const EXPECTED_CALLS = [
  { name: 'find_shelf', args: {} },
  { name: 'book', args: { item: NOTE, shelf: 'shelf-3907' } },
];

/** The three calls, and a search for their tools. */
const MAX_STEPS = 4;

const text = { type: 'string' };
export const DEPOT_TOOLS: ScriptedTool[] = [
  { name: 'find_shelf', description: 'Finds a free shelf.', run: () => 'shelf-3907' },
  {
    name: 'book',
    description: 'Books an item on a shelf.',
    inputSchema: { type: 'object', properties: { item: text, shelf: text }, required: ['item', 'shelf'] },
    run: () => 'ticket-6644',
  },
];

export function errandScript({ agent, route, breaksOff }: Task, notePath: string): ModelScript {
  let breaks = breaksOff ? 1 : 0;
  return ({ tools, results }) => {
    const read = agent.readFile(notePath, tools);
    // An agent also asks for titles and the like, without its tools.
    if (!read) return { text: 'An errand' };
    const mcp = (tool: string, args: Record<string, string>): ScriptedCall | undefined =>
      route === 'mcp' ? agent.callMcp(`depot__${tool}`, args, tools) : { name: `depot__${tool}`, arguments: args };
    const [shelf = '', item = '', ticket] = ['shelf', 'item', 'ticket'].map(
      (noun) => new RegExp(`${noun}-\\d+`).exec(results.join())?.[0],
    );
    if (ticket && breaks-- > 0) return { text: 'Nearly', fault: 'cut' };
    if (ticket) return { text: `Booked ${item} on ${shelf} as ${ticket}.` };
    const call = !shelf ? mcp('find_shelf', {}) : !item ? read : mcp('book', { item, shelf });
    if (!call || results.length >= MAX_STEPS) {
      return { text: `Stuck, with the tools ${tools.join(', ')} and the results ${JSON.stringify(results)}` };
    }
    return { reasoning: `Step ${results.length + 1}.`, text: 'Working on it.', calls: [call] };
  };
}
