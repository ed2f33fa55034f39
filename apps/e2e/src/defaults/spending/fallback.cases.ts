import { eventually, freePort, startModel, type ModelScript, type ModelStep } from '@toolgate/testing';
import type { Toolgate } from '../../harness';
import { calling, gate, openScene, stopping, thenEcho, type SceneSetup } from '../../harness/scene';
import { APIS, ask, KINDS, type Question } from '../../spending/ask';

type Kind = (typeof KINDS)[number];

const SPARE: ModelScript = [{ text: ['From the spare'] }];

export default function (toolgate: Toolgate): void {
  /** The model `first` has the scene's mock, with the fallback `second` at another. */
  async function withSpare(
    kinds: [Kind, Kind],
    script: ModelScript,
    spareScript = SPARE,
    setup: SceneSetup & { first?: object } = {},
  ) {
    const first = stopping(await startModel({ kind: kinds[0], script }));
    const spare = stopping(await startModel({ kind: kinds[1], script: spareScript }));
    const fallbacks = [{ provider: 'gone' }, { provider: 'spare', model: 'second' }];
    const providers = {
      first: { kind: kinds[0], base_url: first.url, models: ['first'], fallbacks, ...setup.first },
      spare: { kind: kinds[1], base_url: spare.url, models: [] },
    };
    const scene = await openScene(toolgate, { ...setup, providers });
    const turn = (question?: Question) => ask(toolgate.gateways[0], scene.tenant.key, { model: 'first', ...question });
    async function fallsBack(question?: Question): Promise<void> {
      const { status, headers, text } = await turn(question);
      expect([status, headers.get('x-toolgate-provider'), text]).toEqual([
        200,
        'spare',
        expect.stringContaining('From the spare'),
      ]);
      expect(text).toContain('"model":"second"');
      expect(text).not.toContain('scripted model failed');
    }
    return { ...scene, first, spare, turn, fallsBack };
  }

  test.each(
    KINDS.flatMap((kind, at): [Kind, Kind][] => [
      [kind, kind],
      [kind, KINDS[(at + 1) % 4]!],
    ]),
  )('from kind %s to %s, on every API, for a refusal and for an error inside a stream', async (...kinds) => {
    const { first, fallsBack } = await withSpare(kinds, ({ text, path }) =>
      /"stream":true|alt=sse/.test(text + path) ? { fault: 'error-event' } : { status: 503 },
    );
    for (const api of APIS) for (const stream of [false, true]) await fallsBack({ api, stream });
    expect(first.requests).toHaveLength(6);
  });

  test('for a rate limit, a cut answer, a silence and a dead connection', async () => {
    const { first, fallsBack } = await withSpare(['openai', 'openai'], []);
    const steps: ModelStep[] = [{ status: 429 }, { fault: 'reset' }, { fault: 'cut' }];
    for (const step of steps) {
      first.setScript([step]);
      for (const stream of [false, true]) await fallsBack({ stream });
    }
    const end = gate();
    const silent = await withSpare(['openai', 'openai'], () => end.passed.then(() => ({})), SPARE, {
      first: { options: { timeout_seconds: 0.1 } },
    });
    await silent.fallsBack();
    end.open();
    const dead = await withSpare(['openai', 'google'], [], SPARE, {
      first: { base_url: `http://127.0.0.1:${await freePort()}/v1` },
    });
    await dead.fallsBack();
  });

  test.each<[Kind, Kind, boolean]>([
    ['openai', 'anthropic', false],
    ['anthropic', 'google', true],
    ['google', 'openai-responses', false],
    ['openai-responses', 'openai', true],
  ])('after a refund by kind %s, kind %s answers and the refund is made once', async (from, to, stream) => {
    const refund = { ...calling('depot__book', { amount: 42 }), reasoning: 'It is due.' };
    const {
      ask: run,
      server,
      first,
      spare,
      tenant,
    } = await withSpare([from, to], [refund, { status: 500 }], thenEcho({}, calling('depot__peek')));
    const reply = await run({ model: 'first', stream });
    expect(reply).toMatchObject({ model: 'second', toolgate: { fallback: { provider: 'spare', model: 'second' } } });
    expect(server.calls.map(({ name }) => name)).toEqual(['book', 'peek']);
    expect([first.requests.length, spare.requests.at(-1)!.results.length]).toEqual([2, 2]);
    await eventually(async () => {
      const { data } = await toolgate.admin.get(`${tenant.path}/usage/runs/${reply.toolgate.run_id}`);
      expect(data).toMatchObject([
        { provider: 'first', fallback: false },
        ...Array(2).fill({ model: 'second', fallback: true }),
      ]);
    });
  });

  test("not for the app's own mistake, once output has left, or to a model that the key may not use", async () => {
    const { first, spare, turn } = await withSpare(['openai', 'openai'], [{ status: 400 }]);
    for (const tools of [false, true]) expect((await turn({ tools })).status).toBe(400);
    first.setScript([{ text: 'Half ', fault: 'error-event' }]);
    for (const tools of [false, true]) expect((await turn({ tools, stream: true })).text).toMatch(/Half .*"error"/s);
    const limited = await withSpare(['openai', 'openai'], [{ status: 503 }], SPARE, { key: { models: ['first'] } });
    expect((await limited.turn()).status).toBe(503);
    expect([...spare.requests, ...limited.spare.requests]).toEqual([]);
  });

  test("when the fallback fails too, or cannot take the request, the error is the first provider's", async () => {
    const { turn, spare } = await withSpare(
      ['openai', 'anthropic'],
      [{ status: 429, error: 'Slow down' }],
      [{ status: 401 }],
    );
    for (const question of [{}, { n: 2 }]) {
      const { status, headers, text } = await turn(question);
      expect([status, headers.get('x-toolgate-provider'), JSON.parse(text).error.message]).toEqual([
        429,
        null,
        'Slow down',
      ]);
    }
    expect(spare.requests).toHaveLength(1);
  });
}
