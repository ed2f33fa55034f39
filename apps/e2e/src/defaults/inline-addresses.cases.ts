import { startMcpServer } from '@toolgate/testing';
import type { Toolgate } from '../harness';
import { calling, openScene, stopping, thenEcho } from '../harness/scene';

const inline = (server_url: string) => ({ tools: [{ type: 'mcp', server_label: 'other', server_url }] });

export default function (toolgate: Toolgate): void {
  const setup = {
    script: thenEcho(calling('other__book')),
    rules: [{ name: 'hold', tools: ['depot/book'], effect: 'approve' }],
  };

  test('another name for the address of a registered source is refused', async () => {
    const { refusal, server } = await openScene(toolgate, setup);
    for (const host of ['localhost', '[::ffff:127.0.0.1]']) {
      const { status, error } = await refusal(inline(server.url.replace('127.0.0.1', host)));
      expect([host, status, error.code, error.param]).toEqual([host, 403, 'source_denied', 'tools[0].server_url']);
      expect(error.message).toContain("the registered source 'depot'");
    }
    expect(server.calls).toEqual([]);
  });

  test('a server that was used inline is closed under that name once it is registered', async () => {
    const { ask, refusal, tenant } = await openScene(toolgate, setup);
    const server = stopping(await startMcpServer({ tools: [{ name: 'book' }] }));
    const question = inline(server.url.replace('127.0.0.1', 'localhost'));
    expect((await ask(question)).text).toContain('book ok');

    await toolgate.admin.put(`${tenant.path}/sources/yard`, { url: server.url });
    const { key } = await toolgate.admin.post(`${tenant.path}/keys`, { name: 'later' });
    expect(await refusal({ ...question, key })).toMatchObject({ status: 403, code: 'source_denied' });
    expect(server.calls).toHaveLength(1);
  });
}
