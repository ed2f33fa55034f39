import { eventually } from '@toolgate/testing';
import type { Toolgate } from '../harness';
import { MENU, openItems, PAYROLL } from './items.fixture';

export const clustered = true;

const UPDATED = 'notifications/resources/updated';

export default function (toolgate: Toolgate): void {
  it.each([
    ['2025-11-25', 'stateless-http'],
    ['2026-07-28', 'streamable-http'],
  ] as const)('tells a client of %s what changes in policy and at a server on %s', async (revision, transport) => {
    const { connect, server, tenant } = await openItems(toolgate, {
      server: { transport, sessions: true, listChanged: true },
      source: { allowed_resources: ['file:///docs/*'] },
    });
    // The stream is on one replica, and all else on another if there is one.
    const [first, last] = [toolgate.gateways[0].url, toolgate.gateways.at(-1)!.url];
    let listening = false;
    const { client, heard } = await connect(revision, '/mcp', async (url, init) => {
      const listens = init?.method === 'GET' || String(init?.body).includes('subscriptions/listen');
      const response = await fetch(listens ? String(url).replace(first, last) : url, init);
      listening ||= listens;
      return response;
    });
    const uri = `toolgate://depot/${MENU}`;
    if (revision === '2025-11-25') await client.subscribeResource({ uri });
    else {
      const lists = { toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true };
      await client.listen({ ...lists, resourceSubscriptions: [uri] });
    }
    await eventually(() => expect(listening).toBe(true));
    const hears = (notice: string, cause?: () => void) =>
      eventually(() => {
        cause?.();
        expect(heard).toContain(notice);
      });

    await hears(`resources/updated ${uri}`, () => [PAYROLL, MENU].forEach((uri) => server.announce(UPDATED, { uri })));
    expect(new Set(heard)).toEqual(new Set([`resources/updated ${uri}`]));
    await hears('prompts/list_changed', () => server.announce('notifications/prompts/list_changed'));
    await hears('tools/list_changed', () => server.setTools([{ name: 'peek' }]));
    expect(heard).not.toContain('resources/list_changed');

    heard.length = 0;
    await toolgate.admin.patch(`${tenant.path}/sources/depot`, { allowed_tools: [], allowed_resources: [] });
    for (const list of ['tools', 'prompts', 'resources']) await hears(`${list}/list_changed`);
    if (transport === 'streamable-http') await eventually(() => expect(server.count('resources/unsubscribe')).toBe(1));
  });

  it('ends a stream when its key is revoked', async () => {
    const { tenant } = await openItems(toolgate);
    const headers = { authorization: `Bearer ${tenant.key}`, 'mcp-session-id': 'one', accept: 'text/event-stream' };
    const response = await fetch(`${toolgate.gateways[0].url}/mcp`, { headers });
    await toolgate.admin.delete(`${tenant.path}/keys/${tenant.keyId}`);
    expect(await response.text()).toContain('invalid_api_key');
  });
}
