import { eventually, type ModelStep, type ReceivedRequest } from '@toolgate/testing';
import type { Toolgate } from '../harness';
import { Link } from '../harness/link';
import { MODEL_APIS, said, type Asking } from '../harness/model-apis';
import { calling, gate, openScene, stopping, thenEcho } from '../harness/scene';

export const clustered = true;

const MISHAPS = [
  'cut-in-first-round',
  'cut-in-call',
  'cut-in-last-round',
  'first-round-fails',
  'last-round-fails',
  'reply-lost',
] as const;
type Mishap = (typeof MISHAPS)[number];

/** How often the gateway tries a round. */
const MODEL_ATTEMPTS = 3;
const NO_RETRY_HEADER = { defaultHeaders: { 'x-stainless-retry-count': null } };
const BOOKING = thenEcho(calling('depot__book'));

export default function (toolgate: Toolgate): void {
  const [first, other] = [() => toolgate.gateways[0].url, () => toolgate.gateways.at(-1)!.url];

  describe.each(Object.entries(MODEL_APIS))('%s', (_api, ask) => {
    it.each([
      ['the stock client', false],
      ['the stock client', true],
      ['a client with no retry header', false],
      ['a client with no retry header', true],
    ])('makes one refund whatever goes wrong, for %s, with stream %s', async (kind, stream) => {
      const stock = kind === 'the stock client';
      // Only a retry header tells a reply that was lost on its way from one that arrived.
      const mishaps = MISHAPS.filter((mishap) => mishap !== 'reply-lost' || (stock && !stream));
      const links = new Map<Mishap, Link>();
      const happened = new Map<Mishap, number>();
      const happens = (mishap: Mishap, now: string, times = 1) =>
        mishap === now && happened.set(mishap, (happened.get(mishap) ?? 0) + 1).get(mishap)! <= times;

      async function script(request: ReceivedRequest): Promise<ModelStep> {
        const mishap = MISHAPS.find((each) => request.text.includes(each))!;
        const round = request.round === 0 ? 'first-round' : 'last-round';
        if (happens(mishap, `${round}-fails`, MODEL_ATTEMPTS)) {
          return { status: 503, error: 'Busy.', headers: { 'retry-after': '0' } };
        }
        if (happens(mishap, `cut-in-${round}`)) {
          links.get(mishap)!.cut();
          await eventually(() => expect(request.aborted).toBe(true));
        }
        return request.round === 0 ? calling('depot__book', { mishap }) : { text: request.results.join() };
      }
      const retried = gate();
      const run = ({ mishap }: any) =>
        happens(mishap, 'cut-in-call') ? (links.get(mishap)!.cut(), retried.passed) : undefined;
      const { tenant, server } = await openScene(toolgate, { script, server: { tools: [{ name: 'book', run }] } });

      const replies = await Promise.all(
        mishaps.map(async (mishap) => {
          const link = await Link.to(first());
          links.set(mishap, link);
          stopping({ stop: async () => link.close() });
          let tries = 0;
          // A load balancer, which sends every retry to the other gateway.
          const balancer: typeof fetch = async (url, init) => {
            const path = new URL(String(url)).pathname;
            if (tries++ > 0 && mishap === 'cut-in-call') retried.open();
            const response = await fetch(new URL(path, tries === 1 ? link.url : other()), init);
            if (!happens(mishap, 'reply-lost')) return response;
            await response.arrayBuffer();
            throw new TypeError('fetch failed');
          };
          const client = { fetch: balancer, ...(stock ? { maxRetries: 2 } : NO_RETRY_HEADER) };
          const asking = { url: first(), key: tenant.key, history: [said(mishap)], stream, client };
          // Where the client gives up, the app or its framework asks once more.
          return { reply: await ask(asking).catch(() => ask(asking)), tries };
        }),
      );
      expect(replies).toMatchObject(mishaps.map(() => ({ reply: { text: 'book ok' }, tries: 2 })));
      expect(server.calls.map(({ args }) => args.mishap).sort()).toEqual([...mishaps].sort());
      expect(server.calls.filter(({ cancelled }) => cancelled)).toEqual([]);
      await eventually(async () => expect(await tenant.calls({ outcome: 'ok' })).toHaveLength(mishaps.length));
    });

    it('replays a finished run whose model is gone', async () => {
      const { tenant, server } = await openScene(toolgate, { script: BOOKING });
      const asking = { url: first(), key: tenant.key, history: [said('Book.')] };
      const keyed = { ...asking, headers: { 'idempotency-key': 'once' } };
      const replies = [await ask(keyed), await ask(asking)];
      await toolgate.admin.patch(`${tenant.path}/providers/model`, { models: ['another'] });
      const unknown = () => ask({ ...asking, history: [said('Anything.')] });
      await eventually(() => expect(unknown()).rejects.toMatchObject({ status: 404 }));
      const calls = server.calls.length;
      const retry = { ...asking, headers: { 'x-stainless-retry-count': '1' } };
      expect([await ask(keyed), await ask(retry)]).toEqual(replies);
      expect(server.calls).toHaveLength(calls);
    });
  });

  it('runs each of 32 identical requests that are under way at once, and each that follows an answer', async () => {
    const all = gate();
    const run = () => (server.calls.length === 32 && all.open(), all.passed);
    const { ask, server } = await openScene(toolgate, { script: BOOKING, server: { tools: [{ name: 'book', run }] } });
    const askAt = (n: number) => ask({ gateway: toolgate.gateways[n % toolgate.gateways.length] });
    const early = Array.from({ length: 16 }, (_, n) => askAt(n));
    await eventually(() => expect(server.calls).toHaveLength(16));
    const replies = await Promise.all([...early, ...Array.from({ length: 16 }, (_, n) => askAt(n))]);
    for (let n = 0; n < 4; n++) replies.push(await askAt(n));
    expect([new Set(replies.map(({ id }) => id)).size, server.calls.length]).toEqual([36, 36]);
  });

  it.each(['the first round', 'the call'])(
    'makes one refund when a declared retry arrives during %s of an attempt that still seems connected',
    async (during) => {
      const [reached, retried] = [gate(), gate()];
      const stall = () => (reached.open(), retried.passed);
      const { ask, server } = await openScene(toolgate, {
        server: { tools: [{ name: 'book', run: () => (during === 'the call' ? stall() : undefined) }] },
        script: async ({ index, round }) => {
          if (index === 0 && during === 'the first round') await stall();
          return round === 0 ? calling('depot__book') : { text: 'Booked.' };
        },
      });
      const attempt = ask().catch((error) => error);
      await reached.passed;
      const retry = ask({ headers: { 'x-stainless-retry-count': '1' }, gateway: toolgate.gateways.at(-1) });
      if (during === 'the first round') await retry;
      retried.open();
      expect((await retry).text).toBe('Booked.');
      await attempt;
      expect(server.calls).toHaveLength(1);
    },
  );

  it('continues a failed run only for a request that is the same in every way', async () => {
    const { tenant, model, server } = await openScene(toolgate, {
      script: [calling('depot__book'), { status: 400, error: 'Not now.' }],
    });
    const asking = { url: first(), key: tenant.key, history: [said('Book.')], user: 'ada', token: 'token-of-ada' };
    const ask = (fields: Partial<Asking> = {}) => MODEL_APIS['Chat Completions']!({ ...asking, ...fields });
    const failure = await ask().catch((error) => error);
    model.setScript(BOOKING);
    const { key } = await toolgate.admin.post(`${tenant.path}/keys`, { name: 'other' });
    const others = [
      { key },
      { user: 'eve' },
      { token: 'token-of-eve' },
      { headers: { 'x-toolgate-conversation': 'c' } },
    ];
    for (const fields of others) await ask(fields);
    expect(server.calls).toHaveLength(5);
    expect((await ask({ stream: true })).toolgate.run_id).toBe(failure.headers.get('x-toolgate-run'));
    expect(server.calls).toHaveLength(5);
  });

  it('stores no run that makes no call, and leaves the key of one that failed before any call free', async () => {
    const { ask, refusal, tenant, model } = await openScene(toolgate, { script: [{ text: 'Hello.' }] });
    const view = async ({ toolgate: { run_id } }: any) =>
      (await fetch(`${first()}/v1/runs/${run_id}`, { headers: { 'x-api-key': tenant.key } })).status;
    expect(await view(await ask())).toBe(404);

    const headers = { 'idempotency-key': 'once' };
    model.setScript([{ status: 400, error: 'Too hot.' }]);
    await refusal({ headers, temperature: 2 });
    model.setScript(BOOKING);
    expect(await view(await ask({ headers }))).toBe(200);
  });
}
