import { CALLED_TOOL, toolsOf } from './workloads';

/** A turn of the size that agents send. Each call has a round of its own, and a further round streams the answer. */
export const AGENT = {
  model: 'mock-agent',
  label: 'desk',
  tools: toolsOf(100),
  tool: CALLED_TOOL,
  messages: 60,
  historyChars: 200_000,
  calls: 3,
  resultChars: 20_000,
  chunks: 200,
  chunkGapMs: 2,
};

export interface Message {
  role: string;
  content: string;
}

const filled = (chars: number, line: (index: number) => string): string =>
  Array.from({ length: chars / 50 }, (_, index) => line(index))
    .join('\n')
    .slice(0, chars);

/** Prose and code, with the quotes and line breaks that JSON escapes. Every fourth message is not all ASCII. */
const EARLIER = Array.from({ length: AGENT.messages }, (_, at): Message => {
  const line = (index: number) =>
    index % 4 === 3
      ? `    if (order.status === "shipped") notify(order.owner, ${at * 100 + index});`
      : `Order ${at}-${index} left the warehouse on time ${at % 4 ? '-' : '—'} but one of its parcels has not been scanned since.`;
  return { role: at % 2 ? 'assistant' : 'user', content: filled(AGENT.historyChars / AGENT.messages, line) };
});

/** The history, and then the prompt. The first message has the prompt too, so no two histories begin alike. */
export function messagesOf(prompt: string): Message[] {
  const [first, ...rest] = EARLIER;
  return [{ role: 'user', content: `${prompt} ${first!.content}` }, ...rest, { role: 'user', content: prompt }];
}

/** The `id` argument of a turn's call, counting from 1. */
export const recordId = (prompt: string, call: number): string => `${prompt}-${call}`;

export const RESULT_TAIL = `\n${filled(AGENT.resultChars, (index) =>
  JSON.stringify({ parcel: index, status: 'shipped', owner: `ada${index}@example.com`, note: 'Left at the door' }),
)}`;

export const resultOf = (prompt: string, call: number): string => `record ${recordId(prompt, call)}${RESULT_TAIL}`;

export const answerPieces = (prompt: string): string[] =>
  Array.from({ length: AGENT.chunks }, (_, index) => ` ${prompt}.${index}`);
