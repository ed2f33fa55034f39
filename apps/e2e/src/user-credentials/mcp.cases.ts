import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import type { Toolgate } from '../harness';
import { stopping } from '../harness/scene';
import { callText, connectMcp, GENERATIONS, postMcp, textOf } from '../mcp/mcp.fixture';
import { openStage } from './stage.fixture';

const linkIn = (text: string) => /http:\S+/.exec(text)![0];

export function describeMcp(toolgate: Toolgate): void {
  it.each(GENERATIONS)('%s is told why tools are missing, and is given a link', async (generation) => {
    const { url, tenant, api, consentTo } = await openStage(toolgate);
    for (const [path, prefix] of [
      ['/mcp', 'depot__'],
      ['/mcp/depot', ''],
    ]) {
      const user = `user${prefix}`;
      const client = await connectMcp(generation, url + path, tenant.key, { 'x-toolgate-user': user });
      expect(await client.list()).toMatchObject({
        tools: [{ name: `${prefix}toolgate_connect`, description: expect.stringContaining('has not connected') }],
        _meta: { 'toolgate/warnings': [expect.stringContaining('/connect/v1?link=')] },
      });
      let link = '';
      for (const tool of ['toolgate_connect', 'peek']) {
        const answer = await client.call(prefix + tool).catch((error) => error);
        link = linkIn(answer.message ?? textOf(answer));
        expect(answer).toMatchObject(
          generation === 'SDK 2 on 2026-07-28'
            ? { isError: true }
            : { code: -32042, data: { elicitations: [{ mode: 'url', url: link, elicitationId: expect.any(String) }] } },
        );
      }
      await api('POST', '/confirm', { user, confirmation: await consentTo(link, user) });
      expect(textOf(await client.call(`${prefix}peek`))).toBe(`data of ${user}`);
      expect(textOf(await client.call(`${prefix}toolgate_connect`))).toContain('is connected');
      expect(await client.names()).toEqual([`${prefix}peek`]);
    }
  });

  it("lists and reads resources under the asking user's credential, or asks them to connect", async () => {
    const uri = 'mail://inbox';
    const { url, tenant, accounts, connect } = await openStage(toolgate, {
      server: { resources: [{ uri, text: 'Hi.' }] },
    });
    const ask = async (user: string, method: string) => {
      const message = { jsonrpc: '2.0', id: 1, method, params: { uri } };
      return (await postMcp(`${url}/mcp/depot`, tenant.key, message, { 'x-toolgate-user': user })).body;
    };
    await connect('ann');
    expect((await ask('ann', 'resources/list')).result.resources).toMatchObject([{ uri }]);
    expect((await ask('ann', 'resources/read')).result.contents).toEqual([{ uri, text: 'Hi.' }]);
    expect((await ask('bob', 'resources/list')).result.resources).toEqual([]);
    expect((await ask('bob', 'resources/read')).error.data).toMatchObject({
      code: 'oauth_required',
      connect_url: expect.any(String),
    });
    const sent = accounts.source.requests.filter(({ method }) => method.startsWith('resources/'));
    expect(sent.map(({ headers }) => accounts.accountOf(headers))).toEqual(['ann', 'ann']);
  });

  it('gives the link as a result to a revision that has no URL elicitation', async () => {
    const { url, tenant } = await openStage(toolgate);
    const headers = { 'x-toolgate-user': 'ann', 'mcp-protocol-version': '2025-06-18' };
    const { result } = (await postMcp(`${url}/mcp`, tenant.key, callText('depot__peek'), headers)).body;
    expect(result).toMatchObject({ isError: true, _meta: { 'toolgate/connect_url': linkIn(textOf(result)) } });
  });

  it('on 2026-07-28 finishes the one call once the user has opened the link and connected', async () => {
    const { url, tenant, api, consentTo, accounts, logged } = await openStage(toolgate);
    const client = new Client(
      { name: 'test', version: '1' },
      { capabilities: { elicitation: { url: {} } }, versionNegotiation: { mode: 'auto' } },
    );
    let action: 'accept' | 'decline' = 'decline';
    let connecting: Promise<unknown> | undefined;
    client.setRequestHandler('elicitation/create', ({ params }: any) => {
      // A client answers as soon as the user agrees to open the page.
      if (action === 'accept') {
        connecting = consentTo(params.url, 'ann').then((confirmation) =>
          api('POST', '/confirm', { user: 'ann', confirmation }),
        );
      }
      return { action };
    });
    const headers = { authorization: `Bearer ${tenant.key}`, 'x-toolgate-user': 'ann' };
    await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit: { headers } }));
    stopping({ stop: () => client.close() });

    expect(await client.callTool({ name: 'depot__peek' })).toMatchObject({ isError: true });
    action = 'accept';
    expect(textOf(await client.callTool({ name: 'depot__peek' }))).toBe('data of ann');
    await connecting;
    expect(accounts.ledger).toHaveLength(1);
    await logged([{ user: 'ann', outcome: 'ok' }]);
  });
}
