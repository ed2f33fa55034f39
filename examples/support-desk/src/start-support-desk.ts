import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createRemoteJWKSet, type JWTVerifyGetKey } from 'jose';
import { createDeskServer } from './create-desk-server';
import type { Ledger } from './desk-tools';
import type { Expected } from './verify-call';

export interface SupportDeskOptions {
  /** On loopback. Default: any free port. */
  port?: number;
  /** Put in front of /mcp and /sse. */
  basePath?: string;
  /**
   * Whose calls to accept; `jwksUrl` is read at the first call. Without this, anyone may look up customers and open
   * tickets, and no refund is made.
   */
  trust?: { issuer: string; jwksUrl(): string };
}

export interface SupportDesk {
  /** Streamable HTTP. */
  url: string;
  /** The older HTTP+SSE transport. */
  sseUrl: string;
  ledger: Ledger;
  close(): Promise<void>;
}

export async function startSupportDesk(options: SupportDeskOptions = {}): Promise<SupportDesk> {
  const { port = 0, basePath = '', trust } = options;
  const http = createServer().listen(port, '127.0.0.1');
  await once(http, 'listening');
  const base = `http://127.0.0.1:${(http.address() as AddressInfo).port}${basePath}`;
  const [url, sseUrl] = [`${base}/mcp`, `${base}/sse`];

  const ledger: Ledger = { tickets: [], refunds: [] };
  let keySet: JWTVerifyGetKey | undefined;
  const expected: Expected | undefined = trust && {
    keys: (header, token) => (keySet ??= createRemoteJWKSet(new URL(trust.jwksUrl())))(header, token),
    issuer: trust.issuer,
    audience: [url, sseUrl],
  };
  const streams = new Map<string, SSEServerTransport>();

  async function route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    // Only a browser sends Origin, and no web page has any business here.
    if (request.headers.origin) return void response.writeHead(403).end();
    const { pathname, searchParams } = new URL(request.url ?? '/', base);
    switch (`${request.method} ${pathname}`) {
      case `POST ${basePath}/mcp`: {
        // Stateless: each request has a server and a transport of its own.
        const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
        response.on('close', () => void transport.close());
        await createDeskServer(ledger, expected ?? null).connect(transport);
        return transport.handleRequest(request, response);
      }
      case `GET ${basePath}/sse`: {
        const transport = new SSEServerTransport(`${basePath}/messages`, response);
        streams.set(transport.sessionId, transport);
        response.on('close', () => streams.delete(transport.sessionId));
        return createDeskServer(ledger, expected ?? null).connect(transport);
      }
      case `POST ${basePath}/messages`: {
        const transport = streams.get(searchParams.get('sessionId') ?? '');
        if (transport) return transport.handlePostMessage(request, response);
      }
    }
    response.writeHead([url, sseUrl].includes(new URL(pathname, base).href) ? 405 : 404).end();
  }
  http.on('request', (request: IncomingMessage, response: ServerResponse) => {
    route(request, response).catch(() => response.destroy());
  });

  async function close(): Promise<void> {
    http.close().closeAllConnections();
    await once(http, 'close');
  }
  return { url, sseUrl, ledger, close };
}
