import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { jest } from '@jest/globals';
import { ruleListSchema, type CallEvent, type Lease, type Rule } from '@toolgate/contracts';
import { matchRules } from '@toolgate/decision';
import { parseArguments } from '@toolgate/exact-json';
import { describeOnBothDatabases, times, type TestApp } from '../../runs/runs.fixture';
import { callEvent, DENIED, outcomeEvent } from '../events.fixture';
import { AuditLog } from '../log/audit-log';
import { LimitSweeper } from './limit-sweeper';
import { Totals } from './totals';

const HOUR = 3600;
const cap = (limit: object = {}, fields: object = {}) => ({
  name: 'cap',
  tools: ['desk/issue_refund'],
  effect: 'deny',
  limit: { sum: 'args.amount', per: 'args.customer', window_seconds: HOUR, max: 500, ...limit },
  ...fields,
});
const refund = (amount: number, customer = 'c1') => JSON.stringify({ amount, customer });
const ago = (seconds: number) => new Date(Date.now() - seconds * 1000).toISOString();

/** Saves rules, and then acts under them as a gateway would. */
async function under(app: TestApp, ...given: object[]) {
  const { tenant } = app.scope;
  const saved = await app.policy.admin('PUT', `${app.path}/rules`, { rules: given });
  expect(saved.status).toBe(200);
  const rules: Rule[] = ruleListSchema.parse(given);
  const { revision } = await app.policy.database.tenant.findUniqueOrThrow({ where: { name: tenant } });
  const judge = (text: string) =>
    matchRules(
      rules,
      { label: 'desk', tool: { name: 'issue_refund', annotations: {} }, key: 'desk-app' },
      { args: parseArguments(text).value, user: 'ann', call_source: '', metadata: {}, run: callEvent('').run, time: 0 },
    );
  const intent = (text: string) => {
    const { charges, totals } = judge(text);
    return { charges, events: [callEvent(tenant, { arguments: text, totals, policy_revision: revision })] };
  };
  return {
    warnings: (saved.body.warnings ?? []).filter((text: string) => text.includes('erased')),
    intent,
    async send(amount: number, customer?: string): Promise<CallEvent> {
      const commit = intent(refund(amount, customer));
      expect(await app.commit(null, commit)).toBe('committed');
      return commit.events[0]!;
    },
    used: async (customer?: string) =>
      (await app.store.totals({ scope: app.scope, revision, charges: judge(refund(9, customer)).charges })).join(),
  };
}

export default function (): void {
  describeOnBothDatabases((app) => {
    const log = (...events: Parameters<AuditLog['write']>[0]) => app().policy.app.get(AuditLog).write(events);
    const past = (amount: number, fields: Partial<CallEvent> = {}) =>
      callEvent(app().scope.tenant, { arguments: refund(amount), policy_revision: 0, ...fields });
    const meters = async () =>
      (await app().policy.database.limitMeter.findMany({ where: { tenant: app().scope.tenant } })).map(({ id }) => id);

    it('lets exactly as many through as fit, in runs, in conversations and outside both', async () => {
      const { intent, used } = await under(app(), cap());
      const states = await times(12, async (index) => {
        const commit = intent(refund(100));
        if (index % 3 === 0) return (await app().open({ fingerprint: `f${index}` }, commit)).state;
        const counting = { conversation: `c${index}`, call_id: commit.events[0]!.call_id, tool: 'desk/issue_refund' };
        return app().commit(null, { ...commit, counting: index % 3 === 1 ? counting : undefined });
      });
      expect(states.sort()).toEqual([...Array(5).fill('committed'), ...Array(7).fill('stale')]);
      expect([await used(), await used('c2')]).toEqual(['500', '0']);
      const { data } = (await app().policy.admin('GET', `${app().path}/calls`)).body;
      expect(data.map(({ totals }: any) => totals[0].total).sort()).toEqual(['100', '200', '300', '400', '500']);
    });

    it('counts a repeated commit once, and one without its lease not at all', async () => {
      const { intent, used } = await under(app(), cap(), cap({ max: 900 }, { name: 'same-total' }));
      const commit = intent(refund(300));
      expect(await times(3, () => app().commit(null, commit))).toEqual(Array(3).fill('committed'));
      const lease = await app().start();
      const [fenced, other] = [intent(refund(1)), intent(refund(2))];
      const states = await Promise.all([app().commit({ ...lease, fence: 9 }, fenced), app().commit(null, other)]);
      expect(states).toEqual(['fenced', 'committed']);
      expect(await used()).toBe('302,302');
    });

    it('counts a call in a run only with its intent, when all of a group are written in one statement', async () => {
      const { intent, used } = await under(app(), cap());
      const [lease, other] = [await app().start(), await app().start()];
      const first = intent(refund(300));
      const commits = (...steps: [Lease, object][]) => Promise.all(steps.map((step) => app().commit(...step)));
      expect(await commits([lease, first], [other, intent(refund(201))])).toEqual(['committed', 'stale']);
      expect(await commits([lease, first])).toEqual(['committed']);
      expect(await commits([lease, intent(refund(20))], [other, intent(refund(3))])).toEqual([
        'committed',
        'committed',
      ]);
      const lost = { ...other, fence: 9 };
      expect(await commits([lease, intent(refund(0.5))], [lost, intent(refund(70))])).toEqual(['committed', 'fenced']);
      expect(await used()).toBe('323.5');
      const { data } = (await app().policy.admin('GET', `${app().path}/calls`)).body;
      expect(data.map(({ totals }: any) => totals[0].total).sort()).toEqual(['300', '320', '323', '323.5']);
    });

    describe('with a total that this process remembers', () => {
      /** Sends 100 and then 1 in a run. `next` sends more, and gives the state and the total in the call's record. */
      async function remembered(...rules: object[]) {
        const limit = await under(app(), ...(rules.length > 0 ? rules : [cap()]));
        const lease = await app().start();
        const send = async (commit: ReturnType<typeof limit.intent>) => {
          const state = await app().commit(lease, commit);
          return [state, (await app().call(commit.events[0]!.call_id)).totals?.map(({ total }: any) => total).join()];
        };
        const next = (amount: number, customer?: string) => send(limit.intent(refund(amount, customer)));
        await log(past(0, DENIED));
        const first = limit.intent(refund(100));
        await send(first);
        await next(1);
        const where = { meter: { in: await meters() } };
        return { ...limit, send, next, first, where, entries: app().policy.database.limitEntry };
      }
      afterEach(() => void jest.restoreAllMocks());

      it('records what each window held, also without a read, while calls keep leaving', async () => {
        const windows = [1, 2];
        const rules = windows.map((window_seconds) =>
          cap({ window_seconds, max: 1e9 }, { name: `cap-${window_seconds}` }),
        );
        const { next, entries, where } = await remembered(...rules);
        const reads = jest.spyOn(app().policy.app.get(Totals), 'judge');
        const stored: { time: bigint; amount: unknown }[] = await entries.findMany({ where });
        for (let amount = 1; amount <= 48; amount++) {
          if (amount % 8 === 0) await sleep(400);
          const answer = await next(amount);
          const last = await entries.findFirstOrThrow({ where, orderBy: { time: 'desc' } });
          stored.push(last);
          const within = (seconds: number) => stored.filter(({ time }) => last.time - time < seconds * 1e6);
          const sums = windows.map((seconds) => within(seconds).reduce((sum, each) => sum + Number(each.amount), 0));
          expect(answer).toEqual(['committed', sums.join()]);
        }
        expect(reads.mock.calls.length).toBeLessThan(48);
      });

      it('lets through what fits, and no more', async () => {
        const { next } = await remembered();
        expect([await next(0.1), await next(398.9), await next(0.1)]).toEqual([
          ['committed', '101.1'],
          ['committed', '500'],
          ['stale', undefined],
        ]);
      });

      it('takes a new customer for one with no calls, and finds out if that is wrong', async () => {
        await log(past(450, { arguments: refund(450, 'regular') }));
        const { next } = await remembered();
        const reads = jest.spyOn(app().policy.app.get(Totals), 'judge');
        for (let index = 0; index < 24; index++) expect(await next(60, `new-${index}`)).toEqual(['committed', '60']);
        expect(reads.mock.calls.length).toBeLessThan(24);
        expect([await next(60, 'regular'), await next(441, 'new-23'), await next(440, 'new-22')]).toEqual([
          ['stale', undefined],
          ['stale', undefined],
          ['committed', '500'],
        ]);
      });

      it('counts what another process has added', async () => {
        const { next, entries, where } = await remembered();
        const last = await entries.findFirstOrThrow({ where, orderBy: { time: 'desc' } });
        await entries.create({
          data: { ...last, call: randomUUID(), time: last.time + 1n, amount: 390, running: 491 },
        });
        expect([await next(10), await next(9)]).toEqual([
          ['stale', undefined],
          ['committed', '500'],
        ]);
      });

      it('has the room of a call that never left', async () => {
        const { next, first } = await remembered();
        await log(outcomeEvent(first.events[0]!, { outcome: 'not_run' }));
        expect([await next(2), await next(497)]).toEqual([
          ['committed', '3'],
          ['committed', '500'],
        ]);
      });

      it('counts a call that has taken the place of one from before the window', async () => {
        const { next, used, entries, where } = await remembered();
        const last = await entries.findFirstOrThrow({ where, orderBy: { time: 'desc' } });
        await entries.updateMany({ where, data: { running: { decrement: 7 } } });
        await entries.create({ data: { ...last, call: randomUUID(), time: last.time + 1n, amount: 7 } });
        expect([await next(2), await used()]).toEqual([['committed', '110'], '110']);
      });

      it.each([-10_000, 10_000])("dates a call by the database's clock, when its own is off by %i ms", async (off) => {
        const { next, entries, where } = await remembered();
        const totals = app().policy.app.get(Totals);
        const guess = totals.guess.bind(totals);
        jest.spyOn(totals, 'guess').mockImplementation((...given) => {
          const wrong = performance.now() + off;
          jest.spyOn(performance, 'now').mockReturnValueOnce(wrong);
          return guess(...given);
        });
        await sleep(200);
        const before = Date.now();
        expect(await next(2)).toEqual(['committed', '103']);
        const time = Number((await entries.findFirstOrThrow({ where, orderBy: { time: 'desc' } })).time / 1000n);
        expect(time >= before && time <= Date.now()).toBe(true);
      });

      it('adds to the meter that has replaced its own', async () => {
        const { next, entries, where } = await remembered();
        const longer = await under(app(), cap(), cap({ window_seconds: 2 * HOUR }, { name: 'longer' }));
        expect([await next(2), await longer.used()]).toEqual([['committed', '103'], '103,103']);
        expect(await entries.count({ where })).toBe(2);
      });

      it('counts a call that is sent again once, and one that never left not at all', async () => {
        const { send, next, intent, used, first } = await remembered();
        const again = intent(refund(100));
        await send({ ...again, events: [{ ...again.events[0]!, call_id: first.events[0]!.call_id }] });
        const late = intent(refund(50));
        await log(outcomeEvent(late.events[0]!, { outcome: 'not_run' }));
        await next(1);
        await send(late);
        expect(await used()).toBe('102');
      });
    });

    it('gives back the room of a call that never left, in whatever order that is heard', async () => {
      const { send, intent, used } = await under(app(), cap());
      const [first, second, third, fourth] = [await send(1), await send(20), await send(0.3), await send(400)];
      const late = intent(refund(50));
      await log(
        outcomeEvent(first, { outcome: 'unknown' }),
        outcomeEvent(second, { outcome: 'not_run' }),
        outcomeEvent(third, { outcome: 'failed' }),
        outcomeEvent(late.events[0]!, { outcome: 'not_run' }),
      );
      expect(await app().commit(null, late)).toBe('committed');
      expect(await used()).toBe('401.3');

      const { charges, events } = intent(refund(450));
      const unsent = outcomeEvent(fourth, { outcome: 'failed', flags: ['not_sent'] });
      expect(await app().commit(null, { charges, events: [unsent, ...events] })).toBe('committed');
      expect(await used()).toBe('451.3');
    });

    it("counts the calls in a new rule's window, and in a longer one", async () => {
      const [unsent, resent] = [past(1000), past(2)];
      await log(
        past(40, { time: ago(2 * HOUR) }),
        past(0.1, { time: ago(HOUR / 2) }),
        unsent,
        resent,
        { ...past(2), call_id: resent.call_id },
        outcomeEvent(unsent, { outcome: 'not_run' }),
        past(1000, DENIED),
        past(1000, { tool: 'lookup' }),
        past(-5),
        past(7, { arguments: refund(7, 'c2') }),
      );
      const { used, send } = await under(app(), cap());
      await send(0.2);
      expect([await used(), await used('c2')]).toEqual(['2.3', '7']);
      expect(await (await under(app(), cap({ window_seconds: 3 * HOUR }))).used()).toBe('42.3');
      const shorter = await under(app(), cap({ window_seconds: HOUR / 4 }), cap({}, { name: 'hour' }));
      expect(await shorter.used()).toBe('2.2,2.3');
      expect(await meters()).toHaveLength(2);
    });

    it('counts what was sent while the rule was gone, or by a gateway that had not heard of it', async () => {
      await (await under(app(), cap())).send(1);
      await under(app());
      await log(past(20));
      const { used } = await under(app(), cap());
      await log(past(300));
      expect(await used()).toBe('321');
    });

    it('keeps totals when arguments are erased, and says what a new sum cannot count', async () => {
      await (await under(app(), cap())).send(100);
      await app().policy.database.auditPayload.deleteMany({ where: { tenant: app().scope.tenant } });
      const changed = await under(app(), cap({ window_seconds: 2 * HOUR }, { when: 'args.amount > 5' }));
      expect([await changed.used(), changed.warnings]).toEqual(['100', []]);
      const count = await under(app(), cap({ sum: '1', per: 'key.name' }));
      expect([await count.used(), count.warnings]).toEqual(['1', []]);
      const other = await under(app(), cap({ per: 'user' }));
      expect([await other.used(), other.warnings]).toEqual(['0', [expect.stringMatching(/'cap'.*: 1\./)]]);
    });

    it('sweeps what has left its window, and all of a deleted tenant', async () => {
      const { database, app: nest, admin } = app().policy;
      const { send, used } = await under(app(), cap());
      await send(100);
      const where = { meter: { in: await meters() } };
      const aged = { time: { decrement: 2 * HOUR * 1e6 }, expires_at: new Date(0) };
      await database.limitEntry.updateMany({ where, data: aged });
      await send(30);
      expect(await used()).toBe('30');
      while (await nest.get(LimitSweeper).sweep());
      expect([await used(), await database.limitEntry.count({ where })]).toEqual(['30', 1]);

      await admin('DELETE', app().path);
      while (await nest.get(LimitSweeper).sweep());
      expect([await meters(), await database.limitEntry.count({ where })]).toEqual([[], 0]);
    });

    it('replays a limit that never was, on the calls that were sent before each', async () => {
      const unsent = past(400);
      const sent = [past(400, { time: ago(2 * HOUR) }), past(300, { time: ago(HOUR / 2) }), past(200), past(1)];
      await log(...sent.slice(0, 2), unsent, outcomeEvent(unsent, { outcome: 'not_run' }), ...sent.slice(2));
      const { body } = await app().policy.admin('POST', `${app().path}/rules/replay`, {
        rules: [cap()],
        from: ago(600),
      });
      expect(body.examined).toBe(3);
      expect(body.examples.map(({ call }: any) => call.id).sort()).toEqual([unsent.call_id, sent[3]!.call_id].sort());
    });
  });
}
