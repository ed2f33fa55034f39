import { jest } from '@jest/globals';
import { newId, type Reservation, type SpendingReport, type Tally } from '@toolgate/contracts';
import { describeWithServices } from '@toolgate/testing';
import { sharedTestPolicy, type TestPolicy } from '../app/policy.fixture';
import { dumpTables } from '../platform/database/dump-tables.fixture';
import { Webhooks } from '../webhooks/webhooks';
import { SpendingReports } from './spending-reports';
import { SpendingSweeper } from './spending-sweeper';

const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000).toISOString().slice(0, 10);

function suite(services: boolean): void {
  let policy: TestPolicy;
  let tenant: string;
  beforeAll(async () => void (policy = await sharedTestPolicy(services)));
  beforeEach(async () => void (tenant = await policy.tenant()));
  afterEach(() => jest.restoreAllMocks());

  const admin = (method: string, path: string, body?: unknown) =>
    policy.admin(method, `/tenants/${tenant}/${path}`, body);
  const read = async (path: string) => (await admin('GET', path)).body.data;
  const used = (tokens: number, fields: Partial<Tally> = {}): Tally => ({
    ...{ tenant, key: 'app', user: 'ann', day: daysAgo(0), provider: 'main', model: 'small', requests: 1 },
    ...{ input_tokens: tokens, output_tokens: 0, cache_read_tokens: 0, cache_write_tokens: 0, reasoning_tokens: 0 },
    ...{ cost: tokens * 1000, estimated_requests: 0, unpriced_requests: 0, ...fields },
  });
  const wanting = (ceilings: number[], fields: Partial<Reservation> = {}): Reservation => ({
    ...{ id: newId('rsv'), tenant, key: 'app', user: 'ann', rounds: 0, tokens: 0, cost: 0 },
    ...{ wanted: ceilings.map((tokens) => ({ tokens, cost: 0 })), spare: { rounds: 0, tokens: 0, cost: 0 }, ...fields },
  });
  const report = (fields: Partial<SpendingReport>) =>
    policy.app.get(SpendingReports).report({
      gateway: newId('gw'),
      sequence: 1,
      lease_ms: 600_000,
      tallies: [],
      rounds: [],
      reservations: [],
      ...fields,
    });
  const granted = async (ceilings: number[], fields?: Partial<Reservation>) =>
    (await report({ reservations: [wanting(ceilings, fields)] }))![0]!;

  it('applies a report once, and sums it by any group and period', async () => {
    const first = { gateway: newId('gw'), tallies: [used(10), used(20, { user: '=1+1', day: daysAgo(3) })] };
    expect([await report(first), await report(first)]).toEqual([[], null]);
    await report({ ...first, sequence: 2, tallies: [used(1), used(5, { user: '', model: 'large' })] });
    expect(await read('usage')).toMatchObject([{ requests: 4, input_tokens: 36, cost_usd: 0.000036 }]);
    expect(await read('usage?group_by=day')).toMatchObject([
      { key: daysAgo(3), day: daysAgo(3) },
      { input_tokens: 16 },
    ]);
    expect(await read(`usage?group_by=user,model&from=${daysAgo(1)}T23:00:00Z`)).toMatchObject([
      { user: 'ann', model: 'small', input_tokens: 11 },
      { user: null, model: 'large' },
    ]);
    expect(await read('usage?group_by=model&user=ann&limit=1')).toMatchObject([{ requests: 2 }]);
    expect((await admin('GET', `usage?group_by=user&to=${daysAgo(3)}&format=csv`)).text).toMatch(
      /^user,requests,.*\r\n"'=1\+1",1,20,.*\r\n$/,
    );
    for (const query of ['group_by=tenant', 'from=yesterday', 'to=0000-01-01'])
      expect((await admin('GET', `usage?${query}`)).status).toBe(400);
  });

  it('grants rounds while every budget has room, counting the period from before the budget was made', async () => {
    await report({ tallies: [used(400), used(9000, { day: daysAgo(40) }), used(9000, { key: 'other' })] });
    await admin('PUT', 'budgets/keys', { keys: ['a*'], max_tokens: 1000 });
    await admin('PUT', 'budgets/users', { keys: ['app'], per: 'user', max_tokens: 700 });
    const grants = await Promise.all([granted([200, 200, 200]), granted([200, 200, 200])]);
    expect(grants.map(({ wanted }) => wanted).sort()).toEqual([0, 2]);
    expect(grants[0].stop).toMatchObject({ budget: 'users', spent: false });
    expect(await granted([150, 150, 150], { user: 'bob' })).toMatchObject({ wanted: 2, stop: { budget: 'keys' } });

    await admin('PATCH', 'budgets/keys', { keys: ['*'] });
    expect(await granted([1], { user: 'cy' })).toMatchObject({ wanted: 0, stop: { budget: 'keys', spent: true } });
  });

  it('grants spare rounds only far from the limit', async () => {
    await admin('PUT', 'budgets/cap', { max_tokens: 101_000 });
    await report({ tallies: [used(1000)] });
    expect(await granted([1000], { spare: { rounds: 50, tokens: 1000, cost: 0 } })).toEqual({
      wanted: 1,
      spare: 9,
      stop: null,
    });
  });

  it("counts a silent gateway's rounds at about the usual size, until it tells their real one", async () => {
    await admin('PUT', 'budgets/cap', { max_tokens: 10_000 });
    const [gateway, lost] = [newId('gw'), wanting([4000, 4000, 4000])];
    await report({ gateway, lease_ms: 0, reservations: [lost] });
    expect((await granted([10, 10])).wanted).toBe(1);
    await report({ tallies: [used(100)] });
    expect(await read('budgets/cap/spending')).toMatchObject([{ tokens: 700 }]);
    expect((await granted([10, 10])).wanted).toBe(2);
    await report({ gateway, sequence: 2, tallies: [used(90)], reservations: [{ ...lost, wanted: [] }] });
    expect(await read('budgets/cap/spending')).toMatchObject([{ tokens: 190 }]);
  });

  it('tells webhooks of 80% and 100% once, and again after the limit is raised', async () => {
    await admin('PUT', 'budgets/cap', { per: 'user', max_usd: 0.0001 });
    const emit = jest.spyOn(policy.app.get(Webhooks), 'emit');
    const told = async (tokens: number) => {
      emit.mockClear();
      await report({ tallies: [used(tokens)] });
      return emit.mock.calls.filter((call) => call[1] === tenant).map(([, , type, data]) => ({ type, ...data }));
    };
    expect(await told(79)).toEqual([]);
    expect(await told(1)).toMatchObject([
      { type: 'budget.warning', budget: 'cap', user: 'ann', percent: 80, cost_usd: 0.00008 },
    ]);
    expect(await told(1)).toEqual([]);
    expect(await told(19)).toMatchObject([{ type: 'budget.exceeded', percent: 100 }]);
    expect(await told(1)).toEqual([]);
    await admin('PATCH', 'budgets/cap', { max_usd: 0.001 });
    expect([await told(1), await told(1000)]).toMatchObject([[], [{ percent: 80 }, { percent: 100 }]]);
  });

  it('forgets a user and keeps the totals, sweeps in time, and drops a deleted tenant', async () => {
    const [user, old] = [newId('user'), newId('user')];
    await policy.admin('PATCH', `/tenants/${tenant}`, { retention_days: 1 });
    await admin('PUT', 'budgets/users', { per: 'user', max_tokens: 100 });
    await admin('PUT', 'budgets/all', { max_tokens: 100 });
    const tallies = [used(10, { user }), used(20, { user: old, day: daysAgo(70) }), used(40, { day: daysAgo(401) })];
    await report({ tallies, reservations: [wanting([1], { user })] });
    expect(await dumpTables(policy.database)).toContain(user);
    const sweeper = policy.app.get(SpendingSweeper);
    await policy.database.$transaction((tx) => sweeper.eraseUser(tx, tenant, user));
    while (await sweeper.sweep());
    expect(await dumpTables(policy.database)).not.toMatch(new RegExp(`${user}|${old}`));
    expect(await read('usage?group_by=user')).toMatchObject([{ user: null, input_tokens: 30 }]);
    expect(await read('budgets/all/spending')).toMatchObject([{ tokens: 10 }]);

    await policy.admin('DELETE', `/tenants/${tenant}`);
    await report({ tallies, reservations: [wanting([1])] });
    const { usage, budget, budgetCounter, reservation } = policy.database;
    for (const table of [usage, budget, budgetCounter, reservation] as any[])
      expect(await table.count({ where: { tenant } })).toBe(0);
  });

  it('warns of what does nothing, on its own route and in the document, and logs each change', async () => {
    const provider = { kind: 'openai', base_url: 'http://127.0.0.1:9/v1', models: ['small'] };
    const config = {
      providers: { a: provider, b: { ...provider, fallbacks: [{ provider: 'c' }] } },
      budgets: { cap: { keys: ['nobody'], max_usd: 5 } },
      prices: { own: { models: ['small'], input: 1, output: 2 } },
    };
    const warnings = ["'a' and 'b' both claim 'small'", "'c' is no provider", "'nobody' is the name of no key"].map(
      (text) => expect.stringContaining(text),
    );
    expect((await admin('PUT', 'config', config)).body.warnings).toEqual(warnings);
    expect((await admin('PATCH', 'providers/b', {})).body.warnings).toEqual(warnings.slice(0, 2));
    expect((await admin('PATCH', 'budgets/cap', {})).body.warnings).toEqual(warnings.slice(2));
    expect((await admin('PUT', 'config', (await admin('GET', 'config')).body)).body.changes).toEqual([]);
    expect((await read('changes')).map(({ kind }: any) => kind)).toEqual(expect.arrayContaining(['budget', 'price']));
    expect((await admin('PUT', 'budgets/none', {})).body.error.param).toBe('max_usd');
  });
}

export default function (): void {
  describe('embedded', () => suite(false));
  describeWithServices('on Postgres', () => suite(true));
}
