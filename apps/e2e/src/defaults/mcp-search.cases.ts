import type { Toolgate } from '../harness';
import { openScene } from '../harness/scene';
import { callText, connectMcp, postMcp, textOf } from '../mcp/mcp.fixture';
import { SEARCH, TOOLS } from './tool-search.fixture';

const CALL = 'toolgate__call_tool';
const setup = { server: { tools: TOOLS }, source: { defer_loading: true, denied_tools: ['purge'] } };

export default (toolgate: Toolgate) => {
  it.each([
    ['SDK 1', '/mcp', 'depot__'],
    ['SDK 2 on 2026-07-28', '/mcp/depot', ''],
  ] as const)('lets %s find and call only visible tools on %s', async (generation, path, prefix) => {
    const { tenant, server, logged } = await openScene(toolgate, setup);
    const client = await connectMcp(generation, `${toolgate.gateways[0].url}${path}`, tenant.key);
    expect(await client.names()).toEqual([SEARCH, CALL]);

    const found = await client.call(SEARCH, { query: 'destroy crates' });
    const tools = [{ name: `${prefix}peek`, description: TOOLS[1]!.description, inputSchema: { type: 'object' } }];
    expect([found.structuredContent, JSON.parse(textOf(found))]).toMatchObject([{ tools }, { tools }]);
    expect(textOf(await client.call(CALL, { name: `${prefix}peek` }))).toBe('peek ok');
    expect(textOf(await client.call(`${prefix}book`))).toBe('book ok');
    await expect(client.call(CALL, { name: `${prefix}purge` })).rejects.toThrow('Unknown tool');
    await expect(client.call(CALL, { name: `${prefix}peek`, arguments: 7 })).rejects.toThrow(
      "'arguments' as an object",
    );
    expect(await client.call(SEARCH, { query: ' ' })).toMatchObject({ isError: true });

    expect(server.calls.map(({ name }) => name)).toEqual(['peek', 'book']);
    await logged([
      { tool: SEARCH, outcome: 'ok' },
      { tool: 'peek' },
      { tool: 'book' },
      { tool: 'purge' },
      { tool: SEARCH },
    ]);
  });

  it('lists the other sources as before, and keeps the digits of a call made through the built-in tool', async () => {
    const { tenant, server } = await openScene(toolgate, setup);
    await toolgate.admin.put(`${tenant.path}/sources/small`, { url: server.url, allowed_tools: ['peek'] });
    const url = `${toolgate.gateways[0].url}/mcp`;
    expect(await (await connectMcp('SDK 1', url, tenant.key)).names()).toEqual(['small__peek', SEARCH, CALL]);
    await postMcp(url, tenant.key, callText(CALL, '{"name":"depot__book","arguments":{"id":12345678901234567891}}'));
    expect(server.calls).toMatchObject([{ argumentsText: '{"id":12345678901234567891}' }]);
  });
};
