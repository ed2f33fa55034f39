// Sends 200 refunds at once through two gateways, kills one midway, and compares the server's ledger with the cap.
import { deepEqual, equal, ok } from 'node:assert';
import { eventually, startMcpServer, startModel } from '@toolgate/testing';
import { startCluster, type Plane } from '../harness';

const REFUNDS = 200;
const CAP_CENTS = 50_000;
/** The gateway is killed when the server has paid out this much. */
const KILL_AT_CENTS = 15_000;

const sum = (amounts: number[]): number => amounts.reduce((total, amount) => total + Math.round(amount * 100), 0);

const cluster = await startCluster({ gateways: 2, policies: 2 });
const [survivor, victim] = cluster.gateways as [Plane, Plane];
const ledger: { id: number; amount: number }[] = [];
let killed: Promise<unknown> | undefined;
const paid = (): number => sum(ledger.map(({ amount }) => amount));

const server = await startMcpServer({
  tools: [
    {
      name: 'refund',
      run(args) {
        ledger.push(args as (typeof ledger)[number]);
        if (paid() >= KILL_AT_CENTS) killed ??= victim.process.kill();
      },
    },
  ],
});
const model = await startModel({
  script: ({ round, body }: any) =>
    round > 0 ? { text: 'Done.' } : { calls: [{ name: 'desk__refund', arguments: body.messages[0].content }] },
});

try {
  const limit = { sum: 'args.amount', per: 'args.customer', window_seconds: 86_400, max: CAP_CENTS / 100 };
  const tenant = await cluster.admin.createTenant({
    modelUrl: model.url,
    sources: { desk: { url: server.url } },
    rules: [{ name: 'cap', tools: ['desk/refund'], effect: 'deny', limit }],
  });

  /** Every third goes by /mcp, and the others by chat completions. */
  async function refund({ url }: Plane, id: number, amount: number): Promise<void> {
    const args = { id, amount, customer: 'c1' };
    const [path, body] =
      id % 3 === 0
        ? ['/mcp', { jsonrpc: '2.0', id, method: 'tools/call', params: { name: 'desk__refund', arguments: args } }]
        : [
            '/v1/chat/completions',
            {
              model: 'scripted',
              messages: [{ role: 'user', content: JSON.stringify(args) }],
              tools: [{ type: 'mcp', server_label: 'desk' }],
            },
          ];
    const response = await fetch(url + path, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${tenant.key}`,
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
      },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    equal(response.status, 200, text);
  }

  await Promise.all([refund(survivor, -1, 0), refund(victim, -2, 0)]);
  const lost = await Promise.all(
    Array.from({ length: REFUNDS }, (_, id) => {
      const sent = refund(id % 2 ? victim : survivor, id, (701 + 13 * (id % 37)) / 100);
      return id % 2
        ? sent.then(
            () => 0,
            () => 1,
          )
        : sent.then(() => 0);
    }),
  );
  await killed;
  ok(lost.includes(1), 'The gateway was not killed midway.');
  ok(paid() <= CAP_CENTS, `The server paid out ${paid()} cents.`);
  equal(new Set(ledger.map(({ id }) => id)).size, ledger.length, 'A refund was sent twice.');

  // What the log says may have run is all that may count, so exactly the rest of the cap must still be free.
  const { counted, unknown, denied } = await eventually(async () => {
    const calls = await tenant.calls();
    const sent = calls.filter(({ outcome }) => outcome === 'ok' || outcome === 'unknown');
    const ids = new Set(sent.map((call) => call.arguments.id));
    deepEqual(
      ledger.filter(({ id }) => !ids.has(id)),
      [],
      'The log lacks refunds that were paid.',
    );
    return {
      counted: sum(sent.map((call) => call.arguments.amount)),
      unknown: sent.filter(({ outcome }) => outcome === 'unknown').length,
      denied: calls.filter(({ decision }) => decision === 'denied').length,
    };
  });
  const [before, free] = [paid(), CAP_CENTS - counted];
  await refund(survivor, -4, (free + 1) / 100);
  equal(paid(), before, 'A cent more than the cap was let through.');
  await refund(survivor, -5, free / 100);
  equal(ledger.at(-1)?.id, -5, 'Part of the cap stays reserved.');

  console.log(
    `Of ${REFUNDS} refunds, ${denied} were denied, and ${lost.filter(Boolean).length} requests died with their gateway.`,
  );
  console.log(`The server paid ${before / 100} of a cap of ${limit.max}.`);
  console.log(
    `The limit counted ${counted / 100}, with ${unknown} calls whose outcome is unknown. Exactly the rest was free.`,
  );
} finally {
  await Promise.all([cluster.stop(), server.stop(), model.stop()]);
}
