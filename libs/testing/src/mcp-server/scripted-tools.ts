import { isJsonObject, stringifyJson, type JsonObject } from '@toolgate/exact-json';
import { findNodeAtLocation, parseTree } from 'jsonc-parser';
import type { Reply } from './reply';
import type { McpScript, RecordedMcpCall, RecordedMcpRequest } from './script';

/** The tool methods, which are the same on every transport. */
export class ScriptedTools {
  readonly calls: RecordedMcpCall[] = [];
  private readonly running = new Map<string, () => void>();

  constructor(private readonly script: McpScript) {}

  async list(request: RecordedMcpRequest, reply: Reply): Promise<void> {
    const { tools = [], pageSize = Infinity, ttlMs, list } = this.script;
    const start = Number(request.params['cursor'] ?? 0);
    const page = (await list?.(request)) ?? {
      tools: tools.slice(start, start + pageSize).map(({ run, ...tool }) => ({
        ...tool,
        inputSchema: 'inputSchema' in tool ? tool['inputSchema'] : { type: 'object', properties: {} },
      })),
      nextCursor: start + pageSize < tools.length ? String(start + pageSize) : undefined,
    };
    reply.result(stringifyJson({ ...this.modernFields(), ttlMs, ...page }));
  }

  async call(request: RecordedMcpRequest, session: string | null, reply: Reply): Promise<void> {
    const key = stringifyJson([session, request.message['id']]);
    const call = this.record(request, session, reply, key);
    if (this.script.transport === 'stateless-http') reply.response.once('close', () => this.running.get(key)?.());
    const tool = this.script.tools?.find(({ name }) => name === call.name);
    try {
      if (!tool) return reply.error(-32602, `Unknown tool: ${call.name}`);
      const given = (await tool.run?.(call.args, call)) ?? `${call.name} ok`;
      const result = typeof given === 'string' ? { content: [{ type: 'text', text: given }] } : given;
      reply.result('raw' in result ? String(result.raw) : stringifyJson({ ...this.modernFields(), ...result }));
    } catch (error) {
      reply.error(-32603, (error as Error).message);
    } finally {
      this.running.delete(key);
    }
  }

  cancel({ params }: RecordedMcpRequest, session: string | null): void {
    this.running.get(stringifyJson([session, params['requestId']]))?.();
  }

  private record(request: RecordedMcpRequest, session: string | null, reply: Reply, key: string): RecordedMcpCall {
    const { params, headers, body } = request;
    const tree = parseTree(body);
    const node = tree && findNodeAtLocation(tree, ['params', 'arguments']);
    const meta = isJsonObject(params['_meta']) ? params['_meta'] : {};
    const { progressToken } = meta;
    const call: RecordedMcpCall = {
      name: params['name'] as string,
      args: (params['arguments'] ?? {}) as JsonObject,
      argumentsText: node ? body.slice(node.offset, node.offset + node.length) : '',
      meta,
      params,
      headers,
      session,
      cancelled: false,
      untilCancelled: new Promise((resolve) => {
        this.running.set(key, () => {
          call.cancelled = true;
          resolve();
        });
      }),
      send: (message) => reply.send(message),
      progress: (progress) => {
        if (progressToken === undefined) return;
        reply.send({ method: 'notifications/progress', params: { progressToken, ...progress } });
      },
      drop: () => void reply.response.destroy(),
    };
    this.calls.push(call);
    return call;
  }

  private modernFields(): object {
    return this.script.transport === 'stateless-http' ? { resultType: 'complete' } : {};
  }
}
