import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { EgressError } from './egress-error';

type Handler = (request: IncomingMessage, response: ServerResponse) => unknown;

/** An HTTP server on loopback that records what reaches it. */
export async function startOrigin(handle: Handler = (_, response) => response.end('ok')) {
  const requests: { url?: string; method?: string; headers: IncomingMessage['headers']; body: string }[] = [];
  const sockets: Socket[] = [];
  const server = createServer(async (request, response) => {
    const { url, method, headers } = request;
    requests.push({ url, method, headers, body: await text(request) });
    handle(request, response);
  }).on('connection', (socket) => sockets.push(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const stop = async () => {
    server.closeAllConnections();
    await new Promise((resolve) => server.close(resolve));
  };
  return { url: `http://127.0.0.1:${port}`, port, requests, sockets, stop };
}

export async function failureOf(attempt: Promise<unknown>): Promise<EgressError> {
  const outcome = await attempt.catch((error: unknown) => error);
  if (outcome instanceof EgressError) return outcome;
  throw new Error(`Expected an EgressError, got ${String(outcome)}`);
}

export const closed = (socket: Socket) =>
  new Promise((resolve) => (socket.closed ? resolve(0) : socket.on('close', resolve)));

/** undici frees a connection one turn of the event loop after its response ends. */
export const connectionIsFree = (): Promise<void> => new Promise(setImmediate);
