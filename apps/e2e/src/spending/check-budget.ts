import { ok } from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { startModel } from '@toolgate/testing';
import { startCluster, type Cluster } from '../harness';
import { ask } from './ask';

const REQUESTS = 200;
const ANSWER_MS = 100;

interface Trial {
  name: string;
  /** The budget, in rounds of the largest size. */
  rounds: number;
  /** The most that a round writes. */
  output: number;
  /** Whether requests say so, in `max_tokens`. */
  capped: boolean;
  /** Whether answers vary in length. */
  varied?: boolean;
  /** The gateway is killed when the provider has had this many requests. */
  killAt: number;
  /** Clients ask again and again, so that the gateways reserve in advance. */
  steady?: boolean;
}

const TRIALS: Trial[] = [
  { name: 'short answers', rounds: 100, output: 50, capped: true, killAt: 40 },
  { name: 'no max_tokens', rounds: 60, output: 50, capped: false, killAt: 20 },
  { name: 'long answers', rounds: 100, output: 8000, capped: true, killAt: 60 },
  { name: 'varied answers', rounds: 60, output: 2000, capped: true, varied: true, killAt: 50 },
  { name: 'steady load', rounds: 4000, output: 4000, capped: true, killAt: 1000, steady: true },
];

/** A burst on two gateways, one of which is killed in the middle of it. */
export async function checkBudget(): Promise<void> {
  const cluster = await startCluster({ ownServices: true, env: { TOOLGATE_LEASE_SECONDS: '3' } });
  try {
    for (const trial of TRIALS) await runTrial(cluster, trial);
  } finally {
    await cluster.stop();
  }
}

async function runTrial({ admin, gateways }: Cluster, trial: Trial): Promise<void> {
  const [survivor, victim] = [gateways[0], gateways[1]!];
  const largest = 100 + trial.output;
  const max = trial.rounds * largest;
  let billed = 0;
  let killing: Promise<unknown> | undefined;
  // The provider bills every request that reaches it, also those whose gateway dies.
  const model = await startModel({
    async script({ index }) {
      const output = trial.varied ? 1 + ((index * 7919) % trial.output) : trial.output;
      billed += 100 + output;
      if (index + 1 === trial.killAt) killing = victim.process.kill();
      await sleep(ANSWER_MS);
      return { text: 'Done', usage: { input: 100, output } };
    },
  });
  try {
    const tenant = await admin.createTenant({ modelUrl: model.url });
    await admin.put(`${tenant.path}/budgets/cap`, { max_tokens: max });
    const question = { max_tokens: trial.capped ? trial.output : undefined };
    /** False once the budget is spent, or the gateway is dead. */
    async function served(gateway: typeof victim): Promise<boolean> {
      const reply = await ask(gateway, tenant.key, question).catch((error) => ok(gateway === victim, error));
      ok(!reply || reply.status === 200 || reply.text.includes('is spent'), reply?.text);
      return reply?.status === 200;
    }
    await Promise.all(
      Array.from({ length: REQUESTS }, async (_, at) => {
        while ((await served(at % 2 ? victim : survivor)) && trial.steady);
      }),
    );
    ok(killing, 'The gateway was never killed');
    while (await served(survivor));

    console.log(`${trial.name}: ${billed} of ${max} tokens were billed (${((100 * billed) / max).toFixed(1)}%)`);
    ok(billed <= max + largest, 'The budget was passed by more than a round');
    ok(billed >= 0.8 * max, 'Less than 80% of the budget could be spent');
    await killing;
    await victim.process.start();
  } finally {
    await model.stop();
  }
}
