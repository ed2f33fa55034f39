import type { IncomingHttpHeaders } from 'node:http';
import {
  createMcpHandler,
  isLegacyRequest,
  Server,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';
import type { JsonObject } from '@toolgate/exact-json';

const PROTOCOL_HEADERS = ['accept', 'content-type', 'mcp-protocol-version', 'mcp-method', 'mcp-name'];

export interface ProtocolAnswer {
  /** Whether the client speaks a revision of MCP that begins with an `initialize` handshake. */
  readonly legacy: boolean;
  readonly status: number;
  readonly contentType: string | null;
  readonly text: string;
}

/** A server with no tools. Policy may change at any time, so its lists are private and stale at once. */
function emptyServer(): Server {
  const server = new Server(
    { name: 'toolgate', version: '1' },
    { capabilities: { tools: {} }, cacheHints: { 'tools/list': { ttlMs: 0, cacheScope: 'private' } } },
  );
  server.setRequestHandler('tools/list', () => ({ tools: [] }));
  server.setRequestHandler('tools/call', () => ({ content: [] }));
  return server;
}

const modern = createMcpHandler(emptyServer, { legacy: 'reject' });

/**
 * The SDK negotiates, checks a message against its revision and answers it. To a sound tool request it gives an empty
 * result, for the caller to fill in: the SDK itself could not write a large integer exactly.
 */
export async function askProtocol(given: IncomingHttpHeaders, parsedBody: JsonObject): Promise<ProtocolAnswer> {
  const headers = PROTOCOL_HEADERS.flatMap((name) => (given[name] === undefined ? [] : [[name, String(given[name])]]));
  const request = new Request('http://localhost/mcp', { method: 'POST', headers });
  // The SDK does not read the wildcard, which curl and fetch send unless told otherwise.
  if ((given.accept ?? '*/*').includes('*/*')) request.headers.set('accept', 'application/json, text/event-stream');
  const legacy = await isLegacyRequest(request, parsedBody);
  const response = await (legacy ? askLegacy(request, parsedBody) : modern.fetch(request, { parsedBody }));
  const contentType = response.headers.get('content-type');
  return { legacy, status: response.status, contentType, text: await response.text() };
}

async function askLegacy(request: Request, parsedBody: JsonObject): Promise<Response> {
  const server = emptyServer();
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  return transport.handleRequest(request, { parsedBody }).finally(() => server.close());
}
