import { newId, type LimitTotal } from '@toolgate/contracts';
import { startTestPolicy } from '../../app/policy.fixture';
import { callEvent } from '../../audit/events.fixture';
import { TestApp, times } from '../runs.fixture';

/** The tables that grow with every turn, and the columns by which a statement may find a few of their rows. */
const KEYS: Record<string, string[]> = {
  runs: ['id', 'fingerprint', 'idempotency'],
  run_entries: ['run_id'],
  run_answers: ['answer', 'run_id'],
  // By its tenant, only the end of a chain is read.
  audit_events: ['ref', 'tenant'],
  limit_entries: ['call', 'bucket'],
  unsent_calls: ['call'],
};

/** A statement with parameters that have no values can be explained only from inside the database. */
const PLAN_OF = `CREATE FUNCTION pg_temp.plan_of(statement text, OUT plan json) LANGUAGE plpgsql
  AS 'BEGIN EXECUTE ''EXPLAIN (GENERIC_PLAN, FORMAT JSON) '' || statement INTO plan; END'`;

const nodesOf = (plan: any): any[] => [plan, ...(plan.Plans ?? []).flatMap(nodesOf)];

/** The scans of those tables that read more rows as the table grows. */
function wideScans(plan: any): string[] {
  return nodesOf(plan).flatMap((node) => {
    const keys = node['Node Type'].endsWith('Scan') && KEYS[node['Relation Name']];
    const condition = node['Index Cond'] ?? node['Recheck Cond'] ?? '';
    if (!keys || keys.some((key) => condition.includes(`(${key} = `))) return [];
    return `${node['Node Type']} of ${node['Relation Name']} ${condition}`;
  });
}

export default function (): void {
  it("finds a turn's rows by their keys, in the plans that are made while the tables are small", async () => {
    const policy = await startTestPolicy();
    try {
      const app = await TestApp.on(policy);
      const { store, scope } = app;
      await policy.database.$executeRawUnsafe(PLAN_OF);
      const rules = [
        { name: 'cap', tools: ['*/*'], effect: 'deny', limit: { sum: 1, window_seconds: 3600, max: 999 } },
      ];
      await policy.admin('PUT', `${app.path}/rules`, { rules });
      const meter = (await policy.database.limitMeter.findFirstOrThrow()).digest;
      const charges = [{ meter, bucket: '', amount: '1', window_seconds: 3600, max: '999' }];
      const totals = [{ rule: 'cap', meter, exceeded: false } as LimitTotal];
      const turn = async () => {
        const [fingerprint, attendant, lease_ms] = [newId('digest'), `${newId('gw')}.1`, 60_000];
        const asking = { scope, fingerprint, attendant, lease_ms, run_id: newId('run'), request_digest: 'd' };
        await store.recall({ scope, answers: [fingerprint], unanswered: ['none'], run_ids: [] });
        await store.totals({ scope, revision: 0, charges });
        const first = { entries: ['a'], events: [callEvent(scope.tenant)], answers: [fingerprint] };
        const { state, ...lease } = await app.open({ fingerprint, attendant }, first);
        await store.adopt({ ...asking, retry: false, left: [], since: null });
        await store.renew({ scope, lease, lease_ms });
        await app.commit(lease, { entries: ['b'] });
        await app.commit(lease, { events: [callEvent(scope.tenant, { totals })], charges });
        await app.commit(lease, { events: [callEvent(scope.tenant)], release: 'completed' });
        await store.reportClients({
          as_of: 0,
          lease_ms,
          clients: [{ run_id: lease.run_id, attendant, state: 'answered' }],
        });
      };

      for (const turns of [1, 10, 100]) {
        await times(turns, turn);
        const prepared = await policy.database.$queryRaw<{ statement: string }[]>`
          SELECT statement FROM pg_prepared_statements`;
        expect(prepared.filter(({ statement }) => statement.includes('run_answers')).length).toBeGreaterThan(2);
        if (turns > 1)
          expect(prepared.some(({ statement }) => /unsent_calls.*run_answers/s.test(statement))).toBe(true);
        const found = [];
        for (const { statement } of prepared) {
          const [{ plan }] = await policy.database.$queryRaw<
            [{ plan: any }]
          >`SELECT pg_temp.plan_of(${statement}) AS plan`;
          found.push(...wideScans(plan[0].Plan).map((scan) => `${scan} in ${statement.slice(0, 80)}`));
        }
        expect(found).toEqual([]);
      }
    } finally {
      await policy.close();
    }
  }, 120_000);
}
