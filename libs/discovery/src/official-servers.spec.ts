import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { eventually, startEverything } from '@toolgate/testing';
import { z } from 'zod';
import { afterTest, discoveryOf } from './discovery.fixture';

const defaults = { meta: () => ({ 'toolgate/user': 'ann' }), inputSchema: {}, timeoutMs: 30_000, ceilingMs: 30_000 };

it.each(['streamable-http', 'sse'] as const)('lists and calls server-everything over %s', async (transport) => {
  const server = await startEverything(transport);
  afterTest(() => server.stop());
  const { list, connections, target } = discoveryOf(server.url);
  const catalog = await list();
  const connection = connections.open(target, null);
  const progress: unknown[] = [];

  const sum = await connection.callTool({ ...defaults, name: 'get-sum', argumentsText: '{"a":2,"b":40}' });
  await connection.callTool({
    ...defaults,
    name: 'trigger-long-running-operation',
    argumentsText: '{"duration":0.1,"steps":2}',
    onProgress: (params) => progress.push(params['progress']),
  });

  expect(catalog.tools.map(({ name }) => name)).toEqual(expect.arrayContaining(['echo', 'get-sum']));
  expect(sum.result).toMatchObject({ content: [{ text: expect.stringContaining('42') }] });
  expect(progress).toEqual([1, 2]);
  expect(list()).toBe(catalog);
});

describe('a server on the second SDK generation', () => {
  async function start() {
    const seen = { eras: new Set<string>(), waiting: 0, extra: false };
    const handler = createMcpHandler(({ era }) => {
      seen.eras.add(era);
      const cacheHints = { 'tools/list': { ttlMs: 600_000 } };
      const server = new McpServer({ name: 'depot', version: '1' }, { cacheHints });
      const inputSchema = z.object({ region: z.string().meta({ 'x-mcp-header': 'Region' }) });
      server.registerTool('locate', { inputSchema }, ({ region }) => ({ content: [{ type: 'text', text: region }] }));
      server.registerTool('wait', {}, async (context) => {
        seen.waiting++;
        await once(context.mcpReq.signal, 'abort');
        seen.waiting--;
        return { content: [] };
      });
      if (seen.extra) server.registerTool('extra', {}, () => ({ content: [] }));
      return server;
    });
    const http = createServer(toNodeHandler(handler));
    await once(http.listen(0, '127.0.0.1'), 'listening');
    afterTest(() => handler.close().then(() => http.close().closeAllConnections()));
    return { seen, handler, ...discoveryOf(`http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`) };
  }

  it.each([
    ['auto', 'modern'],
    ['streamable-http', 'legacy'],
  ] as const)('is listed and called with transport %s, in the %s era', async (transport, era) => {
    const { list, connections, target, seen } = await start();
    const [{ name, inputSchema }] = (await list({}, { transport })).tools;
    const { result } = await connections
      .open({ ...target, transport }, null)
      .callTool({ ...defaults, name, inputSchema, argumentsText: '{"region":"Zürich"}' });
    expect(result['content']).toEqual([{ type: 'text', text: 'Zürich' }]);
    expect([...seen.eras]).toEqual([era]);
  });

  it('hears of a cancellation', async () => {
    const { connections, target, seen } = await start();
    const cancel = new AbortController();
    const call = { ...defaults, name: 'wait', argumentsText: '{}', signal: cancel.signal };
    const failed = expect(connections.open(target, null).callTool(call)).rejects.toMatchObject({ kind: 'aborted' });
    await eventually(() => expect(seen.waiting).toBe(1));
    cancel.abort();
    await failed;
    await eventually(() => expect(seen.waiting).toBe(0));
  });

  it('announces a change', async () => {
    const { list, names, handler, seen } = await start();
    const catalog = await list();
    seen.extra = true;
    expect(list()).toBe(catalog);
    await eventually(async () => {
      handler.notify.toolsChanged();
      expect(await names()).toContain('extra');
    });
  });
});
