import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export interface SinkRequest {
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
}

/** A 2xx keeps the request. So does `lose`, which then breaks the connection in place of an answer. */
export type SinkAnswer = { status: number; body?: string; headers?: Record<string, string> } | 'lose';

export interface SinkReceiver {
  url: string;
  kept: SinkRequest[];
  answer: (request: SinkRequest) => SinkAnswer | Promise<SinkAnswer>;
  /** The lines of the bodies that were kept at a path, in order of arrival. */
  lines(path?: string): string[];
  /** Refuses connections until `start`. */
  stop(): Promise<void>;
  start(): Promise<void>;
}

/** What a sink delivers to, on loopback. */
export async function startSinkReceiver(): Promise<SinkReceiver> {
  const server = createServer((incoming, response) => {
    const respond = async (body: string): Promise<void> => {
      const request = { method: incoming.method ?? '', path: incoming.url ?? '', headers: incoming.headers, body };
      const answer = await receiver.answer(request);
      if (answer === 'lose' || answer.status < 300) receiver.kept.push(request);
      if (answer === 'lose') response.destroy();
      else response.writeHead(answer.status, answer.headers).end(answer.body);
    };
    void text(incoming).then(respond, () => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const receiver: SinkReceiver = {
    url: `http://127.0.0.1:${port}`,
    kept: [],
    answer: () => ({ status: 200 }),
    lines: (path = '/') =>
      receiver.kept.flatMap((request) => (request.path === path ? request.body.trimEnd().split('\n') : [])),
    stop: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
    start: async () => void (await once(server.listen(port, '127.0.0.1'), 'listening')),
  };
  return receiver;
}
