import type { Toolgate } from '../harness';
import { openScene } from '../harness/scene';

const MANY_VALUES = `[${'{},'.repeat(1_000_000)}{}]`;
const largePatterns = (count: number, mark: string) =>
  Array.from({ length: count }, (_, n) => `a{999}b{999}c{990}${mark}${n}`);

export default function (toolgate: Toolgate): void {
  test('a body of too many values is refused on every API', async () => {
    const { tenant } = await openScene(toolgate);
    const gateway = toolgate.gateways[0].url;
    const routes = [
      ...['/v1/chat/completions', '/v1/responses', '/v1/messages', '/mcp'].map((path) => [
        'POST',
        gateway + path,
        tenant.key,
      ]),
      ['PUT', `${toolgate.admin.url}/admin/v1${tenant.path}/rules`, toolgate.admin.token],
    ];
    for (const [method, url, token] of routes) {
      const headers = {
        authorization: `Bearer ${token}`,
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
      };
      const response = await fetch(url, { method, headers, body: `{"messages":${MANY_VALUES}}` });
      expect([url, response.status, await response.text()]).toEqual([
        url,
        400,
        expect.stringContaining('has more than 1000000 values'),
      ]);
    }
  });

  test.each(['json', 'sse'] as const)("a server's %s answer of too many values fails its call", async (answers) => {
    const run = () => ({ raw: `{"content":${MANY_VALUES}}` });
    const scene = await openScene(toolgate, { server: { answers, tools: [{ name: 'peek', run }] } });
    expect((await scene.ask()).text).toContain('more than 1000000 values');
  });

  test("a tenant's patterns have a total size", async () => {
    const { tenant, server } = await openScene(toolgate);
    const rules = largePatterns(100, '').map((pattern, n) => ({
      name: `r${n}`,
      tools: ['*/*'],
      when: `user.matches("${pattern}")`,
      effect: 'deny',
    }));
    const source = (mark: string) => ({ url: server.url, redact: largePatterns(45, mark) });
    await toolgate.admin.put(`${tenant.path}/sources/first`, source('x'));

    for (const [path, body] of [
      ['rules', { rules }],
      ['sources/second', source('y')],
      ['config', { version: 1, rules }],
      ['config', { version: 1, sources: { first: source('x'), second: source('y') } }],
    ] as const) {
      const { status, body: answer } = await toolgate.admin.request('PUT', `${tenant.path}/${path}`, body);
      expect([path, status, answer.error?.message]).toEqual([
        path,
        400,
        expect.stringContaining('more than 250000 in all'),
      ]);
    }
  });
}
