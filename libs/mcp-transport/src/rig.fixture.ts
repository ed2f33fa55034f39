import { Egress } from '@toolgate/egress';
import { cleanUpAfterEach, startMcpServer, type McpScript, type ScriptedMcpServer } from '@toolgate/testing';
import type { Connection, ToolAnswer, ToolCall } from './connection';
import { Connections, type ConnectionsOptions } from './connections';
import { McpFailure } from './mcp-failure';
import type { HttpTarget } from './target';

const allow = { entries: ['127.0.0.1'], setting: 'egress' } as const;

export const afterTest = cleanUpAfterEach();

/** Every way in which a server can be spoken to over HTTP. */
export const WAYS: [string, McpScript][] = [
  ['Streamable HTTP with JSON answers', {}],
  ['Streamable HTTP with sessions and streamed answers', { sessions: true, answers: 'sse' }],
  ['HTTP+SSE', { transport: 'sse' }],
  ['revision 2026-07-28', { transport: 'stateless-http' }],
];

export function httpTarget(url: string, changes: Partial<HttpTarget> = {}): HttpTarget {
  return { tenant: 'acme', kind: 'http', url, headers: {}, allow, transport: 'auto', sseMessagePath: null, ...changes };
}

export function newConnections(options: Partial<ConnectionsOptions> = {}): Connections {
  const egress = new Egress();
  const connections = new Connections({ egress, maxResultBytes: 2 ** 20, connectTimeoutMs: 30_000, ...options });
  afterTest(() => connections.close().then(() => egress.close()));
  return connections;
}

export async function newServer(script: McpScript = {}): Promise<ScriptedMcpServer> {
  const server = await startMcpServer({ tools: [{ name: 'act' }], ...script });
  afterTest(() => server.stop());
  return server;
}

/** A scripted server, whose default tool is `act`, and a connection to it. */
export async function rig(script: McpScript = {}, options: Partial<ConnectionsOptions> = {}) {
  const server = await newServer(script);
  const connections = newConnections(options);
  const target = httpTarget(server.url);
  return { server, connections, target, connection: connections.open(target, null) };
}

export function call(connection: Connection, changes: Partial<ToolCall> = {}): Promise<ToolAnswer> {
  const defaults = { name: 'act', argumentsText: '{}', meta: () => ({}), inputSchema: {} };
  return connection.callTool({ ...defaults, timeoutMs: 30_000, ceilingMs: 60_000, ...changes });
}

export async function textOf(answer: Promise<ToolAnswer>): Promise<string> {
  return ((await answer).result as any).content[0].text;
}

export async function failureOf(work: Promise<unknown>): Promise<McpFailure> {
  const error = await work.then(
    () => new Error('It did not fail'),
    (thrown) => thrown,
  );
  if (error instanceof McpFailure) return error;
  throw error;
}
