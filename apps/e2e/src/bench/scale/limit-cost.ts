import { ok } from 'node:assert';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import pg from 'pg';
import type { Cluster, Embedded, Tenant, Toolgate } from '../../harness';
import { DAILY_CAP, governedTenant } from '../systems';
import { CALLED_TOOL, LABEL } from '../workloads';
import { eventsOf, RARE } from './made-up-calls';
import { runTurns } from './run-turns';
import { median, storeEvents, type Stage } from './stage';

const LOGGED_CALLS = 1000;
/** One round's difference varies by more than a limit costs, so it takes this many to tell that cost to 0.05 ms. */
const ROUNDS = 90;
/** The log is indexed every 256 turns, so each round pays for that once. */
const TURNS_PER_ROUND = 256;
/** For a rule's first ten minutes the log is also read for calls that were decided without it. This skips them. */
const AGE_THE_RULES = "UPDATE limit_meters SET started_at = started_at - interval '10 minutes'";

/** What a limit adds to a turn, with a thousand earlier calls in its window and with a million. */
export async function limitCost(stage: Stage): Promise<void> {
  const sizes = [LOGGED_CALLS, Math.max(stage.sized(1_000_000), LOGGED_CALLS)] as const;
  const tenants = [await governedTenant(stage.toolgate, stage.upstream), await limited(stage), await limited(stage)];
  await runSql(stage.toolgate, `${earlierEntries(tenants[2]!, sizes[1] - LOGGED_CALLS)}; ${AGE_THE_RULES}`);

  await runTurns(stage, { count: 3000, tenants });
  // A machine's speed drifts, so the tenants take turns, and only figures of the same round are compared.
  const rounds: number[][] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const costs: number[] = [];
    // In a fixed order, the full garbage collection that comes every few rounds could keep falling to one tenant.
    const lots = tenants.map(() => Math.random());
    for (const at of [...tenants.keys()].sort((a, b) => lots[a]! - lots[b]!)) {
      costs[at] = await runTurns(stage, { count: TURNS_PER_ROUND, tenants: [tenants[at]!] });
    }
    rounds.push(costs);
  }
  stage.report('a turn without a limit', median(rounds.map(([plain]) => plain!)), 'ms');
  for (const [index, size] of sizes.entries()) {
    const added = middleMean(rounds.map((costs) => costs[index + 1]! - costs[0]!));
    stage.report(`a limit with ${size} calls in its window adds`, added, 'ms', 0.3);
    const [newest] = await tenants[index + 1]!.calls({ limit: '1' });
    ok(Number(newest.totals[0].used) > size - LOGGED_CALLS, 'The limit has not counted the earlier calls.');
  }
}

/** The mean without the highest and the lowest tenth. A median would move in steps of the CPU clock, of 0.04 ms a turn. */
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

/** Entries of 1, a millisecond apart, before the first that the tenant has. Making the calls would take an hour. */
const earlierEntries = ({ name }: Tenant, count: number) => `
  INSERT INTO limit_entries (meter, bucket, time, call, amount, running, expires_at)
  SELECT meter, bucket, time - (${count} - n + 1)::bigint * 1000, md5(n::text)::uuid, 1, running - amount - (${count} - n), expires_at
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
