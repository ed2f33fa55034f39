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
/** One round's difference varies by more than a limit costs, so it takes this many to tell that cost to 0.05 ms. */
const ROUNDS = 120;
/** The log is indexed every 256 turns, so each round pays for that once. */
const TURNS_PER_ROUND = 256;
/** For a rule's first ten minutes the log is also read for calls that were decided without it. This skips them. */
const AGE_THE_RULES = "UPDATE limit_meters SET started_at = started_at - interval '10 minutes'";

/** Nearly every call has a total of its own, as a customer's first refund of the day does. */
const CAP_FOR_EACH_CALL = { ...DAILY_CAP, limit: { ...DAILY_CAP.limit, per: 'string(now)' } };

/**
 * What a limit adds to a turn: with a thousand earlier calls in its window, with a million that fill the whole window
 * and so keep leaving it, and with none.
 */
export async function limitCost(stage: Stage): Promise<void> {
  const many = Math.max(stage.sized(1_000_000), 10 * LOGGED_CALLS);
  const plain = await governedTenant(stage.toolgate, stage.upstream);
  const [small, large] = [await limited(stage, DAILY_CAP), await limited(stage, DAILY_CAP)];
  const fresh = await limited(stage, CAP_FOR_EACH_CALL);
  const tenants = [plain, small, large, fresh];
  await runSql(stage.toolgate, `${earlierEntries(large, many - LOGGED_CALLS)}; ${AGE_THE_RULES}`);

  await runTurns(stage, { count: 3000, tenants });
  const rounds = await costsInRounds(stage, tenants);
  const addedBy = (tenant: Tenant) => middleMean(rounds.map((costs) => costs[tenants.indexOf(tenant)]! - costs[0]!));
  stage.report('a turn without a limit', median(rounds.map(([cost]) => cost!)), 'ms');
  stage.report(`a limit with ${LOGGED_CALLS} calls in its window adds`, addedBy(small), 'ms', 0.3);
  stage.report(`a limit with ${many} calls in its window adds`, addedBy(large), 'ms', 0.3);
  stage.report('a limit with a new total for each call adds', addedBy(fresh), 'ms', 0.3);

  const usedOf = async (tenant: Tenant) => Number((await tenant.calls({ limit: '1' }))[0].totals[0].used);
  const [ofSmall, ofLarge, ofFresh] = [await usedOf(small), await usedOf(large), await usedOf(fresh)];
  ok(ofFresh < 2 && ofSmall > 100 && ofLarge > many * 0.9, 'The limits have not counted the earlier calls.');
  ok(ofLarge - ofSmall < many - LOGGED_CALLS - 1, 'No call has left the window.');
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
async function limited(stage: Stage, cap: object): Promise<Tenant> {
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
  await admin.put(`${tenant.path}/rules`, { rules: [...rules, cap] });
  stage.report(`saving a limit with ${LOGGED_CALLS} calls in its window`, performance.now() - start, 'ms');
  return tenant;
}

/** Entries of 1, evenly over the window before the first that the tenant has. Making the calls would take an hour. */
const earlierEntries = ({ name }: Tenant, count: number) => `
  INSERT INTO limit_entries (meter, bucket, time, call, amount, running, expires_at)
  SELECT meter, bucket, time - (${count} - n + 1)::bigint * ${Math.floor((DAILY_CAP.limit.window_seconds * 1e6) / count)},
    md5(n::text)::uuid, 1, running - amount - (${count} - n), expires_at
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
