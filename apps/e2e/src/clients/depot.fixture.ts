import type { ModelStep, ReceivedRequest, ScriptedTool } from '@toolgate/testing';

export const FOUND = 'found order 7341';
export const BOOKED = 'booked order 7341';
export const TIME = '09:00 in Oslo';

const taking = (name: string) => ({ type: 'object', properties: { [name]: { type: 'string' } }, required: [name] });

export const DEPOT_TOOLS: ScriptedTool[] = [
  { name: 'find', description: "Finds a customer's order.", inputSchema: taking('email'), run: () => FOUND },
  {
    name: 'book',
    description: 'Books a delivery.',
    inputSchema: taking('order'),
    run: ({ order }) => `booked order ${order}`,
  },
];

/** The results that the model was given, without what a framework's MCP client wraps around them. */
export const factsOf = ({ results }: ReceivedRequest): string[] =>
  results.map((result) => /(found|booked) order \w+/.exec(result)?.[0] ?? result);

export const telling = (...facts: string[]): string => `I know this: ${facts.join(' | ')}.`;

/** The model thinks, says a word, and calls the tool. It can book only an order that a result in its history names. */
export function using(tool: string, request: ReceivedRequest): ModelStep {
  const order = /found order (\d+)/.exec(request.results.join())?.[1] ?? 'unknown';
  const known = { find: { email: 'ada@example.com' }, book: { order }, local_time: { city: 'Oslo' } };
  const args = { ...known, search_tools: { query: 'local_time|customer' } }[tool] ?? {};
  const name = request.tools.find((offered) => offered.endsWith(tool)) ?? tool;
  return { reasoning: `I need ${tool}.`, text: 'One moment. ', calls: [{ name, arguments: args }] };
}

/** For a model that they do not know, the AI SDK and LangChain ask for structured output through a tool. */
export const outputTool = ({ tools }: ReceivedRequest) => tools.find((name) => /^(json|extract-\d+)$/.test(name));

/** The model tells every result that it has. */
export function answering(request: ReceivedRequest, structured = false): ModelStep {
  const facts = factsOf(request);
  if (!structured) return { reasoning: 'That is all.', text: telling(...facts) };
  const name = outputTool(request);
  return name ? { calls: [{ name, arguments: { facts } }] } : { text: JSON.stringify({ facts }) };
}
