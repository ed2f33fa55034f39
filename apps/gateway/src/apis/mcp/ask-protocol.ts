import type { IncomingHttpHeaders } from 'node:http';
import {
  createMcpHandler,
  isLegacyRequest,
  PROTOCOL_VERSION_META_KEY,
  Server,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { isNotice } from './read-message';

const FIRST_STATELESS_REVISION = '2026-07-28';

/** Many clients ask for these whatever a server offers, and give it up if it refuses. */
const EMPTY_RESULTS = new Map<Json | undefined, JsonObject>([
  ['resources/list', { resources: [] }],
  ['resources/templates/list', { resourceTemplates: [] }],
  ['prompts/list', { prompts: [] }],
  ['logging/setLevel', {}],
]);

export interface Answer {
  readonly status: number;
  /** Absent for a notification. */
  readonly message?: JsonObject;
  /** In place of `message`, for a subscription: a whole event stream, since nothing is ever announced. */
  readonly events?: string;
}

export interface ProtocolAnswer extends Answer {
  /** Whether the client speaks a revision of MCP that begins with an `initialize` handshake. */
  readonly legacy: boolean;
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
  const request = new Request('http://localhost/mcp', { method: 'POST', headers: protocolHeaders(given, parsedBody) });
  const legacy = await isLegacyRequest(request, parsedBody);
  const response = await (legacy ? askLegacy(request, parsedBody) : modern.fetch(request, { parsedBody }));
  const { status } = response;
  const text = await response.text();
  if (response.headers.get('content-type')?.startsWith('text/event-stream')) return { legacy, status, events: text };
  const message = text === '' ? undefined : (JSON.parse(text) as JsonObject);
  const { id, method } = parsedBody;
  const result = legacy && status === 200 && (isNotice(method) ? {} : EMPTY_RESULTS.get(method));
  return { legacy, status, message: result ? { jsonrpc: '2.0', id, result } : message };
}

/** The gateway reads the body and chooses the form of the answer, so the SDK is shown the media types that it wants. */
function protocolHeaders(given: IncomingHttpHeaders, body: JsonObject): Record<string, string> {
  const headers = {
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
    'mcp-protocol-version': revisionOf(given, body),
    'mcp-method': given['mcp-method']?.toString(),
    'mcp-name': given['mcp-name']?.toString(),
  };
  return Object.fromEntries(Object.entries(headers).filter((entry): entry is [string, string] => !!entry[1]));
}

/**
 * The revision in the header, unless it says nothing of the message. A handshake agrees on its own, and some clients
 * go on naming the newest that they know after they have agreed on an older one.
 */
function revisionOf(given: IncomingHttpHeaders, { method, params }: JsonObject): string | undefined {
  const values = given['mcp-protocol-version']?.toString().split(',') ?? [];
  const revision = [...new Set(values.map((value) => value.trim()))].join();
  const meta = isJsonObject(params) ? params._meta : undefined;
  if (given['mcp-method'] || (isJsonObject(meta) && PROTOCOL_VERSION_META_KEY in meta)) return revision;
  return method === 'initialize' || revision === FIRST_STATELESS_REVISION ? undefined : revision;
}

async function askLegacy(request: Request, parsedBody: JsonObject): Promise<Response> {
  const server = emptyServer();
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  return transport.handleRequest(request, { parsedBody }).finally(() => server.close());
}
