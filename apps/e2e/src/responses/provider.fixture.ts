import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { stopping } from '../harness/scene';

export const PROVIDER_KEY = 'sk-provider-4fQk2ZxV9pLm0aTn7cYb';

export interface Received {
  path: string;
  headers: Record<string, unknown>;
  text: string;
  body: any;
}

/** A provider that takes any route. An answer with `output` is a response, and is streamed if the request says so. */
export async function startProvider(kind: string, answer: (request: Received, index: number) => any) {
  const requests: Received[] = [];
  const server = createServer(async (incoming, response) => {
    const text = await readText(incoming);
    const request = { path: incoming.url!, headers: incoming.headers, text, body: JSON.parse(text) };
    const index = requests.push(request) - 1;
    const given = answer(request, index);
    const whole = given.output ? { id: `resp_${index}`, object: 'response', status: 'completed', ...given } : given;
    const type = request.body.stream ? 'text/event-stream' : 'application/json';
    response.writeHead(given.error?.status ?? 200, { 'content-type': type });
    response.end(request.body.stream ? eventsOf(whole) : JSON.stringify(whole));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  stopping({ stop: async () => server.close().closeAllConnections() });
  const base_url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return { requests, providers: { model: { kind, base_url, api_key: PROVIDER_KEY, models: ['*'] } } };
}

export const message = (id: string, text: string, fields: object = {}, annotations: object[] = []) => ({
  ...{ id, type: 'message', role: 'assistant', status: 'completed', ...fields },
  content: [{ type: 'output_text', text, annotations }],
});

function eventsOf(response: any): string {
  const started = { ...response, status: 'in_progress', output: [] };
  const events = [
    ...['created', 'in_progress'].map((type) => ({ type, response: started })),
    ...response.output.flatMap((item: any, output_index: number) => [
      { type: 'output_item.added', output_index, item },
      ...(item.content ?? []).flatMap(({ text: delta }: any) =>
        delta ? { type: 'output_text.delta', output_index, item_id: item.id, content_index: 0, delta } : [],
      ),
      { type: 'output_item.done', output_index, item },
    ]),
    { type: 'completed', response },
  ];
  return events
    .map((event, sequence_number) => ({ ...event, type: `response.${event.type}`, sequence_number }))
    .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
    .join('');
}
