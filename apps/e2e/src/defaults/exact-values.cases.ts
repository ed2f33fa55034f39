import type { Toolgate } from '../harness';
import { calling, openScene, thenEcho, type Scene } from '../harness/scene';

const rule = (when: string) => ({ name: 'large', tools: ['depot/book'], when, effect: 'deny' });
const booking = (...args: string[]) =>
  thenEcho({ calls: args.map((each) => ({ name: 'depot__book', arguments: each })) });

export default function (toolgate: Toolgate): void {
  async function post({ tenant }: Scene, path: string, body: string): Promise<string> {
    const headers = {
      authorization: `Bearer ${tenant.key}`,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
    };
    return (await fetch(toolgate.gateways[0].url + path, { method: 'POST', headers, body })).text();
  }

  test('a key in another case does not get past a rule', async () => {
    const inputSchema = { type: 'object', properties: { amount: { type: 'number' } } };
    const scene = await openScene(toolgate, {
      server: { tools: [{ name: 'book', inputSchema }] },
      rules: [rule('args.amount > 1000 || has(args.rush)')],
      script: booking('{"amount":1,"Amount":4200}', '{"amount":1,"Rush":true}', '{"amount":1}'),
    });
    expect((await scene.ask()).text).toMatch(
      /'Amount' must be spelled 'amount'.*'Rush' must be spelled 'rush'.*book ok/,
    );
    expect(scene.server.calls.map(({ argumentsText }) => argumentsText)).toEqual(['{"amount":1}']);
  });

  test.each(['openai', 'anthropic', 'google'] as const)(
    'a long decimal from %s is judged and sent whole',
    async (kind) => {
      const scene = await openScene(toolgate, {
        kind,
        rules: [rule('args.amount > 1000')],
        script: booking('{"amount":1000.00000000000001}', '{"amount":1.123456789012345678}'),
      });
      expect((await scene.ask()).text).toMatch(/denied.*book ok/);
      expect(scene.server.calls.map(({ argumentsText }) => argumentsText)).toEqual(['{"amount":1.123456789012345678}']);
    },
  );

  test('a result keeps its digits and its charset, for the model, an MCP client and the log', async () => {
    const data = '{"rate":1.123456789012345678}';
    const resource = { uri: 'file:///a', mimeType: 'text/csv; charset=iso-8859-1', blob: btoa('Müller') };
    const raw = `{"content":[${JSON.stringify({ type: 'resource', resource })}],"structuredContent":${data}}`;
    const scene = await openScene(toolgate, {
      server: { tools: [{ name: 'book', run: () => ({ raw }) }] },
      script: thenEcho(calling('depot__book')),
    });
    const text = `[Resource: file:///a | ${resource.mimeType}]\nMüller\n${data}`;
    expect((await scene.ask()).text).toBe(text);
    await scene.logged([{ result: { excerpt: text } }]);

    const answer = await post(
      scene,
      '/mcp/depot',
      '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"book"}}',
    );
    expect(answer).toContain(`"structuredContent":${data}`);
    expect(answer).toContain(JSON.stringify(resource));
  });

  test('a setting that is written with 17 digits is a number', async () => {
    const scene = await openScene(toolgate, { kind: 'anthropic', script: [{ text: 'Done.' }] });
    const body = '{"model":"scripted","temperature":0.69999999999999996,"messages":[{"role":"user","content":"Go."}]}';
    expect(await post(scene, '/v1/chat/completions', body)).toContain('Done.');
    expect(scene.model.requests[0].body).toMatchObject({ temperature: 0.7 });
  });
}
