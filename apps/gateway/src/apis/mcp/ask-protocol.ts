import type { IncomingHttpHeaders } from 'node:http';
import {
  createMcpHandler,
  isLegacyRequest,
  PROTOCOL_VERSION_META_KEY,
  Server,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';
import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import { z } from 'zod';
import { TASKS_EXTENSION } from './client-capabilities';
import { isNotice } from './read-message';

const FIRST_STATELESS_REVISION = '2026-07-28';

const SERVER_INFO = { name: 'toolgate', version: '1' };
const CAPABILITIES = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
};

/** Policy may change at any time, so these are private and stale at once. */
const CACHE_HINTS = Object.fromEntries(
  ['tools/list', 'prompts/list', 'resources/list', 'resources/templates/list', 'resources/read'].map((method) => [
    method,
    { ttlMs: 0, cacheScope: 'private' },
  ]),
);

const TASK_PARAMS = { params: z.looseObject({}) };

export interface Answer {
  readonly status: number;
  /** Absent for a notification. */
  readonly message?: JsonObject;
}

export interface ProtocolAnswer extends Answer {
  /** Whether the client speaks a revision of MCP that begins with an `initialize` handshake. */
  readonly legacy: boolean;
  /** In place of `message`, for a sound `subscriptions/listen`: the event that ends its stream. */
  readonly lastEvent?: string;
}

/** A server with nothing in it. */
function emptyServer(): Server {
  const server = new Server(SERVER_INFO, { capabilities: CAPABILITIES, cacheHints: CACHE_HINTS });
  server.setRequestHandler('tools/list', () => ({ tools: [] }));
  server.setRequestHandler('tools/call', () => ({ content: [] }));
  server.setRequestHandler('prompts/list', () => ({ prompts: [] }));
  server.setRequestHandler('prompts/get', () => ({ messages: [] }));
  server.setRequestHandler('resources/list', () => ({ resources: [] }));
  server.setRequestHandler('resources/templates/list', () => ({ resourceTemplates: [] }));
  server.setRequestHandler('resources/read', () => ({ contents: [] }));
  server.setRequestHandler('resources/subscribe', () => ({}));
  server.setRequestHandler('resources/unsubscribe', () => ({}));
  server.setRequestHandler('completion/complete', () => ({ completion: { values: [] } }));
  return server;
}

/** Tasks are served as the extension of 2026-07-28, and not as the experiment that it replaced. */
function modernServer(): Server {
  const server = emptyServer();
  server.registerCapabilities({ extensions: { [TASKS_EXTENSION]: {} } });
  for (const method of ['tasks/get', 'tasks/update', 'tasks/cancel'])
    server.setRequestHandler(method, TASK_PARAMS, () => ({}));
  return server;
}

const modern = createMcpHandler(modernServer, { legacy: 'reject' });
/** It announces nothing, so it acknowledges a sound `subscriptions/listen` and ends the stream at once. */
const silent = createMcpHandler(() => new Server(SERVER_INFO), { legacy: 'reject' });

/**
 * The SDK negotiates, checks a message against its revision and answers it. To a sound request it gives an empty
 * result, for the caller to fill in: the SDK itself could not write a large integer exactly.
 */
export async function askProtocol(given: IncomingHttpHeaders, parsedBody: JsonObject): Promise<ProtocolAnswer> {
  const request = new Request('http://localhost/mcp', { method: 'POST', headers: protocolHeaders(given, parsedBody) });
  const legacy = await isLegacyRequest(request, parsedBody);
  const { id, method } = parsedBody;
  const handler = method === 'subscriptions/listen' ? silent : modern;
  const response = await (legacy ? askLegacy(request, parsedBody) : handler.fetch(request, { parsedBody }));
  const { status } = response;
  const text = await response.text();
  if (response.headers.get('content-type')?.startsWith('text/event-stream')) {
    return { legacy, status, lastEvent: text.slice(text.lastIndexOf('event: message\n')) };
  }
  const message = text === '' ? undefined : (JSON.parse(text) as JsonObject);
  // Many clients set a log level whatever a server offers, and give it up if it refuses.
  const indulged = legacy && status === 200 && (isNotice(method) || method === 'logging/setLevel');
  return { legacy, status, message: indulged ? { jsonrpc: '2.0', id, result: {} } : message };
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
