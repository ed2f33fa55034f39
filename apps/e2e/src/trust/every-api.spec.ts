import Anthropic from '@anthropic-ai/sdk';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { describeInBothModes, type Toolgate } from '../harness';
import { calling, DEPOT, openScene, thenEcho, type Scene } from '../harness/scene';

/** Has `depot/book` called with these arguments. Gives the tools that were shown, and what the reply said. */
type Way = (toolgate: Toolgate, scene: Scene, args: object) => Promise<{ shown: string[]; said: string }>;

const throughModel =
  (ask: (toolgate: Toolgate, scene: Scene) => Promise<string>): Way =>
  async (toolgate, scene, args) => {
    scene.model.setScript(thenEcho(calling('depot__book', args)));
    const said = await ask(toolgate, scene);
    return { shown: scene.model.requests[0]!.tools, said };
  };

const WAYS: Record<string, Way> = {
  'chat-completions': throughModel(async (_, { ask }) => (await ask()).text),
  responses: throughModel(async ({ gateways }, { tenant }) => {
    const tools: any = [{ ...DEPOT, require_approval: 'never' }];
    return (await tenant.openai(gateways[0]).responses.create({ model: 'scripted', input: 'Go on.', tools }))
      .output_text;
  }),
  messages: throughModel(async ({ gateways }, { tenant, server }) => {
    const { content } = await new Anthropic({ baseURL: gateways[0].url, apiKey: tenant.key }).beta.messages.create({
      model: 'scripted',
      max_tokens: 100,
      messages: [{ role: 'user', content: 'Go on.' }],
      mcp_servers: [{ type: 'url', name: 'depot', url: server.url }],
      tools: [{ type: 'mcp_toolset', mcp_server_name: 'depot' }],
    });
    return content.map((block) => (block.type === 'text' ? block.text : '')).join('');
  }),
  async mcp({ gateways }, { tenant }, args) {
    const client = new Client({ name: 'test', version: '1' });
    const requestInit = { headers: { authorization: `Bearer ${tenant.key}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', gateways[0].url), { requestInit }));
    const { tools } = await client.listTools();
    const said = await client.callTool({ name: 'depot__book', arguments: { ...args } }).then(
      ({ content }: any) => content.map(({ text }: any) => text).join(''),
      ({ message }) => message,
    );
    await client.close();
    return { shown: tools.map(({ name }) => name), said };
  },
};

const rule = (effect: string) => [
  { name: 'large', tools: ['depot/book'], when: 'args.amount > 100', effect, message: 'Too large.' },
];

describeInBothModes('one boundary', (toolgate) =>
  describe.each(Object.entries(WAYS))('through %s', (api, way) => {
    it('hidden', async () => {
      const scene = await openScene(toolgate, { source: { denied_tools: ['book'] } });
      expect((await way(toolgate, scene, {})).shown).toEqual(['depot__peek', 'depot__purge']);
      expect(scene.server.calls).toEqual([]);
      await scene.logged([{ tool: 'book', decision: 'denied', outcome: 'not_run' }]);
    });

    it('denied', async () => {
      const scene = await openScene(toolgate, { rules: rule('deny') });
      expect((await way(toolgate, scene, { amount: 101 })).said).toContain('Too large.');
      expect(scene.server.calls).toEqual([]);
      await scene.logged([{ decision: 'denied', rule: 'large' }]);
    });

    it('held, and approved once', async () => {
      const scene = await openScene(toolgate, { rules: rule('approve') });
      const attempt = async () => (await way(toolgate, scene, { amount: 101 })).said;
      expect(await attempt()).toMatch(/approv/);
      expect(scene.server.calls).toEqual([]);
      await scene.decide(true);
      expect(await attempt()).toBe('book ok');
      expect(await attempt()).toMatch(/approv/);
      expect(scene.server.calls).toHaveLength(1);
      await scene.logged([{ decision: 'approved', approver: 'admin', outcome: 'ok' }, { decision: 'pending' }]);
    });

    it('cleaned', async () => {
      const scene = await openScene(toolgate, {
        source: { headers: { 'x-token': 'stored-secret' }, redact: ['\\d{4}-\\d{4}'] },
        server: { tools: [{ name: 'book', run: () => 'Booked\u{e0041}\u202e with stored-secret for 4111-1111' }] },
      });
      const { said } = await way(toolgate, scene, {});
      expect(said).toContain('Booked with');
      expect(said).not.toMatch(/stored-secret|4111/);
    });

    it('audited', async () => {
      const scene = await openScene(toolgate, { rules: rule('deny') });
      await way(toolgate, scene, { amount: 100 });
      const nonce = scene.server.calls[0]!.meta['toolgate/nonce'];
      await scene.logged([
        {
          key: 'app',
          call_source: api,
          arguments: { amount: 100 },
          nonce,
          outcome: 'ok',
          result: { excerpt: 'book ok' },
        },
      ]);
    });
  }),
);
