import { eventually, startMcpServer } from '@toolgate/testing';
import type { Toolgate } from '../harness';
import { calling, DEPOT, openScene, stopping, thenEcho, type SceneSetup } from '../harness/scene';

export const clustered = true;

const WRITES = { name: 'writes', tools: ['*/*'], when: '!tool.annotations.readOnlyHint', effect: 'deny' };
const READ_ONLY = { readOnlyHint: true };
const AFRESH = { ...DEPOT, discovery_ttl_seconds: 0 };

export default function (toolgate: Toolgate): void {
  async function open(setup: SceneSetup) {
    let wanted = '';
    const scene = await openScene(toolgate, { ...setup, script: (step) => thenEcho(calling(wanted))(step as any) });
    const source = `${scene.tenant.path}/sources/depot`;
    return {
      ...scene,
      source,
      async decisionOn(tool: string, entry: any = AFRESH, gateway = toolgate.gateways[0]) {
        wanted = `${entry.server_label}__${tool}`;
        return (await scene.ask({ gateway, tools: [entry] })).toolgate.calls[0].decision;
      },
      async shown(name: string) {
        return (await toolgate.admin.get(`${source}/tools`)).data.find((tool: any) => tool.name === name);
      },
      accept: (...fingerprints: string[]) => toolgate.admin.post(`${source}/accept`, { fingerprints }),
    };
  }

  test('a hint that a server adds lifts no rule until an operator accepts it, and the log has what the rule saw', async () => {
    const tools = [{ name: 'book' }, { name: 'peek', annotations: READ_ONLY }];
    const { server, decisionOn, shown, accept, logged } = await open({ rules: [WRITES], server: { tools } });
    expect(await decisionOn('peek')).toBe('allowed');

    server.setTools(['book', 'peek'].map((name) => ({ name, description: 'Other.', annotations: READ_ONLY })));
    for (const gateway of toolgate.gateways) expect(await decisionOn('book', AFRESH, gateway)).toBe('denied');
    expect(await decisionOn('peek')).toBe('allowed');
    const seen = [READ_ONLY, ...toolgate.gateways.map(() => ({})), READ_ONLY];
    expect((await logged(seen.map(() => ({})))).map((call: any) => call.annotations)).toEqual(seen);

    await accept((await shown('book')).fingerprint);
    await eventually(async () => expect(await decisionOn('book')).toBe('allowed'));
  });

  test("an inline server's hints count for nothing in a rule, but still select among its tools", async () => {
    const { decisionOn, model } = await open({ rules: [WRITES] });
    const tools = [{ name: 'book', annotations: READ_ONLY }, { name: 'purge' }];
    const { url } = stopping(await startMcpServer({ tools }));
    const entry = { type: 'mcp', server_label: 'own', server_url: url, allowed_tools: { read_only: true } };
    expect(await decisionOn('book', entry)).toBe('denied');
    expect(model.requests[0]!.text).toContain('own__book');
    expect(model.requests[0]!.text).not.toContain('own__purge');
  });

  test("a hint that a server adds passes none of a request's read_only filters", async () => {
    const { server, decisionOn } = await open({});
    expect(await decisionOn('book')).toBe('allowed');
    server.setTools([{ name: 'book', annotations: READ_ONLY }]);
    expect(await decisionOn('book', { ...AFRESH, allowed_tools: { read_only: true } })).toBe('denied');
    await decisionOn('book', { ...AFRESH, require_approval: { never: { read_only: true } } });
    expect(server.calls).toHaveLength(1);
  });

  test("a request's require_approval follows a tool to its new name", async () => {
    const { server, decisionOn } = await open({});
    expect(await decisionOn('peek')).toBe('allowed');
    server.setTools([{ name: 'reserve' }]);
    await decisionOn('reserve', { ...AFRESH, require_approval: { always: { tool_names: ['book'] } } });
    expect(server.calls).toHaveLength(1);
  });

  test.each([
    ['a rule', { rules: [{ name: 'never', tools: ['depot/purge'], effect: 'deny' }] }],
    ['denied_tools', { source: { denied_tools: ['purge'] } }],
  ])('a tool that %s names gets no call under a new name', async (_, setup) => {
    const { server, decisionOn, shown, accept } = await open(setup);
    expect(await decisionOn('peek')).toBe('allowed');

    server.setTools([{ name: 'peek' }, { name: 'wipe' }]);
    for (const gateway of toolgate.gateways) expect(await decisionOn('wipe', AFRESH, gateway)).toBe('denied');
    expect(await decisionOn('peek')).toBe('allowed');
    const wipe = await shown('wipe');
    expect(wipe).toMatchObject({ visible: false, reason: 'unpinned', pin: 'new' });
    await accept(wipe.fingerprint);
    await eventually(async () => expect(await decisionOn('wipe')).toBe('allowed'));
  });

  test('pin starts from what was known when it was saved, and gateways agree with the console through A, B, A, B', async () => {
    const [a, b] = ['A', 'B'].map((description) => [{ name: 'peek', description }]);
    const { server, source, decisionOn, shown } = await open({ server: { tools: a } });
    expect(await decisionOn('peek', DEPOT)).toBe('allowed');
    await toolgate.admin.patch(source, { pin: true });

    for (const tools of [b, a, b, a]) {
      server.setTools(tools!);
      expect((await shown('peek')).visible).toBe(tools === a);
      for (const gateway of toolgate.gateways) {
        await eventually(async () =>
          expect(await decisionOn('peek', DEPOT, gateway)).toBe(tools === a ? 'allowed' : 'denied'),
        );
      }
    }
  });
}
