import { deepStrictEqual, equal, ok } from 'node:assert';
import { calcPrice } from '@pydantic/genai-prices';
import { eventually, startMcpServer, startModel } from '@toolgate/testing';
import { startCluster } from '../harness';
import { APIS, ask, KINDS } from './ask';

const MODELS = {
  openai: 'gpt-4o',
  'openai-responses': 'gpt-5',
  anthropic: 'claude-sonnet-4-5',
  google: 'gemini-2.5-pro',
};
const CLIENTS = 16;
const COUNTS = ['requests', 'input_tokens', 'output_tokens', 'cache_read_tokens', 'reasoning_tokens'] as const;

type Entry = Record<(typeof COUNTS)[number] | 'cost_usd', number>;

/** Every API over every kind of provider, streamed or not, relayed or with a tool call, through two gateways. */
export async function checkLedger({ requests }: { requests: number }): Promise<void> {
  const ledger = new Map<string, Entry>();
  let answers = 0;
  const models = await Promise.all(
    KINDS.map(async (kind) => {
      const entry: Entry = {
        requests: 0,
        input_tokens: 0,
        output_tokens: 0,
        cache_read_tokens: 0,
        reasoning_tokens: 0,
        cost_usd: 0,
      };
      ledger.set(MODELS[kind], entry);
      const model = await startModel({
        kind,
        script({ round, tools }) {
          model.requests.length = 0;
          const at = ++answers;
          const [input, output] = [100 + ((at * 7919) % 5000), 20 + ((at * 104_729) % 150)];
          const [cached, reasoning] = [at % 3 ? 0 : 64, kind === 'anthropic' ? 0 : at % 17];
          const counts = { input_tokens: input, output_tokens: output, cache_read_tokens: cached };
          const answered = { requests: 1, ...counts, reasoning_tokens: reasoning };
          for (const name of COUNTS) entry[name] += answered[name];
          entry.cost_usd += calcPrice(counts, MODELS[kind])!.total_price;
          const step = tools.length > 0 && round === 0 ? { calls: [{ name: 'depot__peek' }] } : { text: 'All done' };
          return { ...step, usage: { input, output, cached, reasoning } };
        },
      });
      return model;
    }),
  );
  const server = await startMcpServer({ tools: [{ name: 'peek', annotations: { readOnlyHint: true } }] });
  const cluster = await startCluster({ ownServices: true });
  try {
    const providers = KINDS.map((kind, at) => [kind, { kind, base_url: models[at]!.url, models: [MODELS[kind]] }]);
    const tenant = await cluster.admin.createTenant({
      providers: Object.fromEntries(providers),
      sources: { depot: { url: server.url } },
    });
    let next = 0;
    async function client(): Promise<void> {
      for (let at = next++; at < requests; at = next++) {
        // The moduli share no factor, so every combination comes up.
        const question = {
          api: APIS[at % 3],
          model: MODELS[KINDS[at % 4]!],
          stream: at % 5 < 2,
          tools: at % 7 === 0,
          user: `user-${at % 101}`,
        };
        const { status, text } = await ask(cluster.gateways[at % 11 < 5 ? 0 : 1]!, tenant.key, question);
        ok(status === 200 && text.includes('done'), `${JSON.stringify(question)} gave ${status}: ${text}`);
      }
    }
    await Promise.all(Array.from({ length: CLIENTS }, client));

    const counted = (row: Entry) => COUNTS.map((name) => row[name]);
    const rows = await eventually(async () => {
      const { data } = await cluster.admin.get(`${tenant.path}/usage?group_by=model`);
      equal(data.length, ledger.size);
      for (const row of data) deepStrictEqual(counted(row), counted(ledger.get(row.model)!), row.model);
      return data;
    });
    for (const row of rows) {
      // Each round's cost is rounded to a nano-dollar.
      ok(
        Math.abs(row.cost_usd - ledger.get(row.model)!.cost_usd) <= row.requests * 1e-9,
        `The cost of ${row.model} differs`,
      );
      equal(row.estimated_requests + row.unpriced_requests, 0);
    }
    console.table(rows, ['model', ...COUNTS, 'cost_usd']);
    console.log(`After ${requests} requests in ${answers} rounds, usage equals the providers' ledger.`);
  } finally {
    await Promise.all([cluster.stop(), server.stop(), ...models.map((model) => model.stop())]);
  }
}
