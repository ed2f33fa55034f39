import { ok } from 'node:assert';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import pg from 'pg';
import type { Cluster, Embedded, Tenant, Toolgate } from '../../harness';
import { DAILY_CAP, governedTenant } from '../systems';
import { threadUsage } from '../process-usage';
import { CALLED_TOOL, LABEL } from '../workloads';
import { eventsOf, RARE } from './made-up-calls';
import { runTurns } from './run-turns';
import { median, storeEvents, type Stage } from './stage';

const LOGGED_CALLS = 1000;
/** One round's difference varies by more than a limit costs, so it takes this many to tell that cost to 0.04 ms. */
const ROUNDS = 120;
/** The log is indexed every 256 turns, so each round pays for that once. */
const TURNS_PER_ROUND = 256;
/** For a rule's first ten minutes the log is also read for calls that were decided without it. This skips them. */
const AGE_THE_RULES = "UPDATE limit_meters SET started_at = started_at - interval '10 minutes'";

/** Of the window that slides: one of these calls leaves it every 40 ms, for longer than the check takes. */
const LEAVING = { count: 50_000, apartMs: 40, endsAgoMs: DAILY_CAP.limit.window_seconds * 1000 - 50_000 * 40 };

/**
 * What a limit adds to a turn, with a thousand earlier calls in its window and with a million. Those totals can be
 * remembered. A third has to be read for each commit, since calls keep leaving its window.
 */
export async function limitCost(stage: Stage): Promise<void> {
  const many = Math.max(stage.sized(1_000_000), LOGGED_CALLS);
  const plain = await governedTenant(stage.toolgate, stage.upstream);
  const [small, large, sliding] = [await limited(stage), await limited(stage), await limited(stage)];
  const tenants = [plain, small, large, sliding];
  const filling = earlierEntries(large, { count: many - LOGGED_CALLS, apartMs: 1, endsAgoMs: 0 });
  await runSql(stage.toolgate, `${filling}; ${earlierEntries(sliding, LEAVING)}; ${AGE_THE_RULES}`);

  await runTurns(stage, { count: 3000, tenants });
  const rounds = await costsInRounds(stage, tenants);
  const addedBy = (tenant: Tenant) => middleMean(rounds.map((costs) => costs[tenants.indexOf(tenant)]! - costs[0]!));
  stage.report('a turn without a limit', median(rounds.map(([cost]) => cost!)), 'ms');
  stage.report(`a limit with ${LOGGED_CALLS} calls in its window adds`, addedBy(small), 'ms', 0.3);
  stage.report(`a limit with ${many} calls in its window adds`, addedBy(large), 'ms', 0.3);
  stage.report('a limit whose total is read for each commit adds', addedBy(sliding), 'ms', 0.3);

  const usedOf = async (tenant: Tenant) => Number((await tenant.calls({ limit: '1' }))[0].totals[0].used);
  const [ofSmall, ofLarge, ofSliding] = [await usedOf(small), await usedOf(large), await usedOf(sliding)];
  ok(ofSmall > 0 && ofLarge > many - LOGGED_CALLS, 'The limit has not counted the earlier calls.');
  ok(ofSliding > ofSmall + 1 && ofSliding < LEAVING.count, 'Calls did not leave the window all along.');
}

/**
 * Each tenant's CPU a turn, in each round. A machine's speed drifts, so only figures of the same round can be compared.
 * V8's helper threads collect all tenants' garbage in a few large bursts, so their CPU is shared out in proportion.
 */
async function costsInRounds(stage: Stage, tenants: readonly Tenant[]): Promise<number[][]> {
  const pid = stage.toolgate.gateways[0].process.pid!;
  const since = (before: Map<string, number>) =>
    new Map([...threadUsage(pid)].map(([thread, ms]) => [thread, ms - (before.get(thread) ?? 0)]));
  const start = threadUsage(pid);
  const rounds: Map<string, number>[][] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const used: Map<string, number>[] = [];
    // In a fixed order, what comes every few rounds could keep falling to one tenant.
    const lots = tenants.map(() => Math.random());
    for (const at of [...tenants.keys()].sort((a, b) => lots[a]! - lots[b]!)) {
      const before = threadUsage(pid);
      await runTurns(stage, { count: TURNS_PER_ROUND, tenants: [tenants[at]!] });
      used[at] = since(before);
    }
    rounds.push(used);
  }
  const all = since(start);
  const sumOf = (used: Map<string, number>, threads: string[]) =>
    threads.reduce((sum, thread) => sum + (used.get(thread) ?? 0), 0);
  const total = sumOf(all, [...all.keys()]);
  const working = [...all.keys()].filter((thread) => all.get(thread)! > total / 10);
  const scale = total / sumOf(all, working) / TURNS_PER_ROUND;
  return rounds.map((round) => round.map((used) => sumOf(used, working) * scale));
}

/** The mean without the highest and the lowest tenth. */
function middleMean(values: number[]): number {
  const cut = Math.floor(values.length / 10);
  const kept = values.toSorted((a, b) => a - b).slice(cut, values.length - cut);
  return kept.reduce((sum, value) => sum + value) / kept.length;
}

/** A tenant that made some calls, and then saved the limit. */
async function limited(stage: Stage): Promise<Tenant> {
  const { admin } = stage.toolgate;
  const tenant = await governedTenant(stage.toolgate, stage.upstream);
  const counted = { time: new Date().toISOString(), key: 'app', source: LABEL, tool: CALLED_TOOL };
  const intent = (index: number) => ({ ...eventsOf(tenant.name, RARE + 1 + index)[0], ...counted });
  await storeEvents(
    stage,
    tenant,
    Array.from({ length: LOGGED_CALLS }, (_, index) => intent(index)),
  );

  const { rules } = await admin.get(`${tenant.path}/rules`);
  const start = performance.now();
  await admin.put(`${tenant.path}/rules`, { rules: [...rules, DAILY_CAP] });
  stage.report(`saving a limit with ${LOGGED_CALLS} calls in its window`, performance.now() - start, 'ms');
  return tenant;
}

/** Entries of 1, before the first that the tenant has. Making a million calls would take an hour. */
const earlierEntries = ({ name }: Tenant, { count, apartMs, endsAgoMs }: typeof LEAVING) => `
  INSERT INTO limit_entries (meter, bucket, time, call, amount, running, expires_at)
  SELECT meter, bucket, time - ((${count} - n + 1)::bigint * ${apartMs} + ${endsAgoMs}) * 1000, md5(n::text)::uuid, 1,
    running - amount - (${count} - n), expires_at
  FROM generate_series(1, ${count}) n, (
    SELECT e.* FROM limit_entries e JOIN limit_meters ON id = meter WHERE tenant = '${name}' ORDER BY time LIMIT 1) first`;

async function runSql(toolgate: Toolgate, sql: string): Promise<void> {
  if ('postgres' in toolgate) {
    const client = new pg.Client((toolgate as Cluster).postgres.url);
    await client.connect();
    await client.query(sql).finally(() => client.end());
    return;
  }
  const [{ process }] = toolgate.policies;
  await process.stop();
  const database = await PGlite.create(join((toolgate as Embedded).dataDir, 'database'));
  await database.exec(sql).finally(() => database.close());
  await process.start();
}
