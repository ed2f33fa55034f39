import type { Toolgate } from '../harness';
import { calling, DEPOT, openScene, thenEcho } from '../harness/scene';

const messages = [{ role: 'user', content: 'Go on.' }];
const always = (...tool_names: string[]) => ({ require_approval: { always: { tool_names } } });

const chat = (entry: object) => ['chat/completions', { messages, tools: [{ ...DEPOT, ...entry }] }] as const;
const responses = (entry: object) => ['responses', { input: 'Go on.', tools: [{ ...DEPOT, ...entry }] }] as const;
const anthropic = (server: object, tools: object[] = []) =>
  ['messages', { messages, max_tokens: 9, mcp_servers: [{ type: 'url', name: 'depot', ...server }], tools }] as const;

export default function (toolgate: Toolgate): void {
  test('a request that misspells a tool is refused on every API, before the model is asked', async () => {
    const { tenant, model } = await openScene(toolgate, { script: thenEcho(calling('depot__book')) });
    const held = 'tools[0].require_approval.always.tool_names';
    const toolset = { type: 'mcp_toolset', mcp_server_name: 'depot', configs: { boko: { enabled: false } } };
    const requests = [
      ...['boko', 'Book', 'depot/book', 'depot__book', 'peek, book', 'bo*'].map((name) => [held, chat(always(name))]),
      [held, responses(always('boko'))],
      ['tools[0].require_approval.never.tool_names', chat({ require_approval: { never: { tool_names: ['boko'] } } })],
      ['tools[0].allowed_tools', responses({ allowed_tools: ['boko'] })],
      ['tools[0].allowed_tools.tool_names', chat({ allowed_tools: { tool_names: ['boko'] } })],
      ['tools[0].configs', anthropic({}, [toolset])],
      [
        'mcp_servers[0].tool_configuration.allowed_tools',
        anthropic({ tool_configuration: { allowed_tools: ['boko'] } }),
      ],
    ] as [string, [string, object]][];
    for (const [param, [path, body]] of requests) {
      for (const stream of [false, true]) {
        const response = await fetch(`${toolgate.gateways[0].url}/v1/${path}`, {
          method: 'POST',
          headers: { authorization: `Bearer ${tenant.key}`, 'content-type': 'application/json' },
          body: JSON.stringify({ model: 'scripted', stream, ...body }),
        });
        expect([param, response.status]).toEqual([param, 400]);
        const { error } = (await response.json()) as any;
        expect(error.message).toContain(`Invalid '${param}'`);
        expect(error.message).toContain("'book'");
      }
    }
    expect(model.requests).toEqual([]);
  });

  test('the former name of a renamed tool is no misspelling', async () => {
    const { ask, server, tenant } = await openScene(toolgate);
    await toolgate.admin.post(`${tenant.path}/sources/depot/check`);
    server.setTools([{ name: 'peek' }, { name: 'books' }]);
    const { toolgate: summary } = await ask({ tools: [{ ...DEPOT, allowed_tools: ['peek', 'book'] }] });
    expect(summary.warnings).toEqual([expect.stringContaining("offers no tool 'book'")]);
  });

  test('any other name that selects nothing is a warning, and a hidden tool is never suggested', async () => {
    const { ask } = await openScene(toolgate, { source: { denied_tools: ['purge'] } });
    const warningsOf = async (entry: object) => (await ask({ tools: [{ ...DEPOT, ...entry }] })).toolgate.warnings;
    expect(await warningsOf({ allowed_tools: ['peek'], ...always('book') })).toEqual([]);
    expect(await warningsOf({ allowed_tools: ['peek', 'peeks', 'purge', 'prge'], ...always('refund') })).toEqual([
      "MCP server 'depot' offers no tool 'peeks', 'purge', 'prge', which 'tools[0].allowed_tools' names.",
      "MCP server 'depot' offers no tool 'refund', which 'tools[0].require_approval.always.tool_names' names.",
    ]);
  });
}
