import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { isJsonObject, parseJson, type JsonObject } from '@toolgate/exact-json';
import { openStream, Reply, writeEvent } from './reply';
import type { McpScript, RecordedMcpCall, RecordedMcpRequest, ScriptedTool } from './script';
import { answerItemRequest } from './scripted-items';
import { ScriptedTools } from './scripted-tools';

const MODERN = '2026-07-28';

export async function startMcpServer(script: McpScript = {}, port = 0): Promise<ScriptedMcpServer> {
  return Object.assign(new ScriptedMcpServer({ ...script }), { port }).listen();
}

/** An MCP server on loopback that does what its script says and records what it receives. It answers on any path. */
export class ScriptedMcpServer {
  url = '';
  port = 0;
  readonly requests: RecordedMcpRequest[] = [];
  readonly calls: RecordedMcpCall[];
  private readonly tools: ScriptedTools;
  /** Each open session, with its stream in HTTP+SSE. */
  private readonly sessions = new Map<string, ServerResponse | null>();
  private readonly streams = new Set<ServerResponse>();
  private readonly server = createServer((incoming, response) => {
    this.receive(incoming, response).catch(() => response.destroy());
  });

  constructor(private readonly script: McpScript) {
    this.tools = new ScriptedTools(script);
    this.calls = this.tools.calls;
  }

  get openSessions(): number {
    return this.sessions.size;
  }

  /** Streams that are held open for the server's own messages. */
  get openStreams(): number {
    return this.streams.size;
  }

  /** How many requests had this JSON-RPC or HTTP method. */
  count(method: string): number {
    return this.requests.filter((request) => request.method === method || request.httpMethod === method).length;
  }

  /** Changes the script from the next request on. */
  set(changes: McpScript): void {
    Object.assign(this.script, changes);
  }

  setTools(tools: ScriptedTool[]): void {
    this.set({ tools });
    if (this.script.listChanged) this.announce('notifications/tools/list_changed');
  }

  /** Sends a notice on every stream that is held open. */
  announce(method: string, params?: object): void {
    for (const stream of this.streams) writeEvent(stream, JSON.stringify({ jsonrpc: '2.0', method, params }));
  }

  /** As after a restart. */
  forgetSessions(): void {
    this.sessions.clear();
  }

  async listen(): Promise<this> {
    this.server.keepAliveTimeout = 120_000;
    await once(this.server.listen(this.port, '127.0.0.1'), 'listening');
    this.port = (this.server.address() as AddressInfo).port;
    this.url = `http://127.0.0.1:${this.port}/${this.script.transport === 'sse' ? 'sse' : 'mcp'}`;
    return this;
  }

  /** `listen` starts it again on the same port. */
  async stop(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await closed;
  }

  private async receive(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await text(incoming);
    const message = body ? (parseJson(body) as JsonObject) : {};
    const request: RecordedMcpRequest = {
      httpMethod: incoming.method ?? '',
      path: incoming.url ?? '',
      headers: incoming.headers,
      body,
      message,
      method: typeof message['method'] === 'string' ? message['method'] : '',
      params: isJsonObject(message['params']) ? message['params'] : {},
    };
    this.requests.push(request);
    const { intercept, hang, status, transport } = this.script;
    if ((await intercept?.(request, response)) || hang) return;
    if (status) return void response.writeHead(status).end();
    if (transport === 'sse') return this.serveSse(request, response);
    const reply = new Reply(response, message['id'], this.script.answers ?? 'json');
    return transport === 'stateless-http' ? this.serveModern(request, reply) : this.serveStreamable(request, reply);
  }

  private async serveSse(request: RecordedMcpRequest, response: ServerResponse): Promise<void> {
    if (request.httpMethod === 'GET') {
      const opened = randomUUID();
      this.sessions.set(opened, response);
      response.once('close', () => this.sessions.delete(opened));
      this.hold(response);
      return writeEvent(response, `/messages?session=${opened}`, 'endpoint');
    }
    const session = new URL(request.path, this.url).searchParams.get('session');
    const stream = this.sessions.get(session ?? '');
    response.writeHead(stream ? 202 : session ? 404 : 405).end();
    if (stream) await this.answer(request, session, new Reply(stream, request.message['id'], 'session-stream'));
  }

  private async serveStreamable(request: RecordedMcpRequest, reply: Reply): Promise<void> {
    const { response } = reply;
    const session = (request.headers['mcp-session-id'] as string | undefined) ?? null;
    if (request.headers['mcp-protocol-version'] === MODERN) {
      return reply.error(-32000, 'Bad Request: Unsupported protocol version', 400);
    }
    if (this.script.sessions && request.method === 'initialize') {
      const opened = randomUUID();
      this.sessions.set(opened, null);
      response.setHeader('mcp-session-id', opened);
    } else if (this.script.sessions) {
      if (session === null) return reply.error(-32000, 'Bad Request: Mcp-Session-Id header is required', 400);
      if (!this.sessions.has(session)) return reply.error(-32001, 'Session not found', 404);
    }
    if (request.httpMethod === 'GET' && this.script.listChanged) return this.hold(response);
    if (request.httpMethod !== 'POST') {
      const ended = request.httpMethod === 'DELETE' && this.sessions.delete(session ?? '');
      return void response.writeHead(ended ? 200 : 405).end();
    }
    if (!request.method || request.message['id'] === undefined) response.writeHead(202).end();
    await this.answer(request, session, reply);
  }

  private async serveModern(request: RecordedMcpRequest, reply: Reply): Promise<void> {
    const { httpMethod, headers, method, params } = request;
    if (httpMethod !== 'POST') return void reply.response.writeHead(405).end();
    const meta = isJsonObject(params['_meta']) ? params['_meta'] : {};
    if (meta['io.modelcontextprotocol/protocolVersion'] !== MODERN) {
      return reply.error(-32022, 'Unsupported protocol version', 400, { supported: [MODERN] });
    }
    if (headers['mcp-protocol-version'] !== MODERN || headers['mcp-method'] !== method) {
      return reply.error(-32020, 'Header mismatch', 400);
    }
    if (method === 'server/discover') {
      const facts = { supportedVersions: [MODERN], capabilities: this.capabilities(), ttlMs: 0, cacheScope: 'private' };
      return reply.result(JSON.stringify({ resultType: 'complete', ...facts, instructions: this.script.instructions }));
    }
    if (method === 'subscriptions/listen') {
      this.hold(reply.response);
      return reply.send({ method: 'notifications/subscriptions/acknowledged', params });
    }
    await this.answer(request, null, reply);
  }

  private async answer(request: RecordedMcpRequest, session: string | null, reply: Reply): Promise<void> {
    if (request.method === 'notifications/cancelled') return this.tools.cancel(request, session);
    if (!request.method || request.message['id'] === undefined) return;
    if (request.method === 'tools/list') return this.tools.list(request, reply);
    if (request.method === 'tools/call') return this.tools.call(request, session, reply);
    if (request.method !== 'initialize') return answerItemRequest(this.script, request, reply);
    const { transport, protocolVersion = transport === 'sse' ? '2024-11-05' : '2025-11-25' } = this.script;
    const serverInfo = { name: 'scripted', version: '1.0.0' };
    const { instructions } = this.script;
    reply.result(JSON.stringify({ protocolVersion, capabilities: this.capabilities(), serverInfo, instructions }));
  }

  private capabilities(): object {
    const { listChanged, prompts, resources } = this.script;
    const items = { prompts: prompts && { listChanged }, resources: resources && { listChanged, subscribe: true } };
    return { tools: { listChanged }, ...items };
  }

  private hold(response: ServerResponse): void {
    this.streams.add(response);
    response.once('close', () => this.streams.delete(response));
    openStream(response);
  }
}
