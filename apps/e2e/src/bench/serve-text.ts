import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';

export function readText(message: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    let text = '';
    message.setEncoding('utf8').on('data', (chunk) => (text += chunk));
    message.on('end', () => resolve(text)).on('error', reject);
  });
}

export function sendJson(response: ServerResponse, text: string): void {
  response.writeHead(200, { 'content-type': 'application/json', 'content-length': Buffer.byteLength(text) }).end(text);
}

/** A bare server on loopback that takes POSTs and hands on their text. */
export async function serveText(port: string | number, handle: (body: string, response: ServerResponse) => unknown) {
  const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
    if (request.method !== 'POST') return void response.writeHead(405).end();
    readText(request)
      .then((body) => handle(body, response))
      .catch((error) => response.destroy(error));
  });
  await once(server.listen({ port: Number(port), host: '127.0.0.1', backlog: 4096 }), 'listening');
  return server;
}
