import { readdirSync, readFileSync } from 'node:fs';
import { callStorySchema, overviewSchema, type CallEvent } from '@toolgate/contracts';
import { newLog, onBothDatabases } from '../audit.fixture';
import { approvalEvent, callEvent, DENIED, HELD, outcomeEvent } from '../events.fixture';

const MIGRATIONS = new URL('../../../../../prisma/migrations/', import.meta.url);

const at = (second: number) => new Date(Date.UTC(2024, 0, 1) + second * 1000).toISOString();

export default function (): void {
  onBothDatabases((policy) => {
    it('tells the story of a call whose events came late, twice and out of order', async () => {
      const log = await newLog(policy());
      const held = callEvent(log.tenant, { ...HELD, time: at(0), definition: '{"name":"issue_refund"}' });
      const sent = { ...held, id: 'evt_sent', time: at(2), decision: 'approved', nonce: 'n1' } as const;
      const outcome = outcomeEvent(held);

      await log.write(outcome, outcome);
      expect(await log.ids()).toEqual([]);
      await log.write(sent, outcome);
      await log.write(approvalEvent(held));
      expect(await log.ids({ approver: 'dana', outcome: 'ok' })).toEqual([held.call_id]);
      await log.write(held, sent);

      const story = callStorySchema.parse((await log.get(`calls/${held.call_id}`)).body);
      expect(story).toMatchObject({ time: at(0), decision: 'approved', nonce: 'n1', approver: 'dana', outcome: 'ok' });
      expect(story.arguments).toEqual({ amount: 10 });
      expect(story.events.map(({ type }) => type)).toEqual(['outcome', 'call', 'approval', 'call']);
      expect(await log.ids({ decision: 'pending' })).toEqual([]);
      expect((await log.get(`definitions/${story.fingerprint}`)).body.definition).toEqual({ name: 'issue_refund' });
    });

    it('keeps the index small for a call with very many values, and finds it by exactly those', async () => {
      const log = await newLog(policy());
      const list = (time: number, first: number, more = '') =>
        callEvent(log.tenant, {
          time: at(time),
          arguments: `{"ids":${JSON.stringify(Array.from({ length: 2000 }, (_, n) => `id_${first + n}`))}${more}}`,
        });
      const small = callEvent(log.tenant, { time: at(2), arguments: '{"id":"id_1999"}' });
      const wanted = list(1, 0, ',"rest":[42.50,true,12345678901234567891,"\\ud800"]');
      await log.write(list(0, 5000), wanted, small, ...[3, 4, 5].map((time) => list(time, 5000)));

      expect(await log.ids({ argument: 'id_1999' })).toEqual([small.call_id, wanted.call_id]);
      for (const argument of ['id_0', '42.5', 'true', '12345678901234567891', '\ufffd']) {
        expect(await log.ids({ argument, tool: 'issue_refund' })).toEqual([wanted.call_id]);
      }
      for (const argument of ['id_2000', 'id_', 'ids', '12345678901234567892']) {
        expect(await log.ids({ argument })).toEqual([]);
      }
      const first = (await log.get('calls?argument=id_1999&limit=1')).body;
      const second = (await log.get(`calls?argument=id_1999&limit=1&cursor=${first.next_cursor}`)).body;
      expect([first, second]).toMatchObject([
        { data: [{ id: small.call_id }] },
        { data: [{ id: wanted.call_id }], next_cursor: null },
      ]);
      const rows = await policy().database.auditCall.findMany({ where: { tenant: log.tenant } });
      expect(Math.max(...rows.map(({ terms }) => terms.length))).toBeLessThan(10);
    });

    it('filters on every field, and on a whole value anywhere in the arguments', async () => {
      const log = await newLog(policy());
      const fields = {
        source: 's',
        tool: 't',
        user: 'u',
        key: 'k',
        run_id: 'r',
        conversation: 'c',
        approver: 'a',
        approval_id: 'p',
      };
      const args = '{"order":{"lines":[{"payment":"pay_1","price":42.50}]},"gift":true}';
      const wanted = callEvent(log.tenant, { ...fields, ...DENIED, time: at(5), arguments: args });
      const others = [at(4), at(6)].map((time) => callEvent(log.tenant, { time, arguments: '{"pay_1":"pay_12"}' }));
      await log.write(wanted, ...others);

      const filters = [
        ...Object.entries({ ...fields, decision: 'denied', outcome: 'not_run' }).map(([name, value]) => ({
          [name]: value,
        })),
        ...['pay_1', '42.5', '42.50', 'true', ' pay_1\n', '42.50\u00a0'].map((argument) => ({ argument })),
        { from: at(5), to: '2024-01-01T01:00:05+01:00' },
        fields,
      ];
      for (const filter of filters) expect([filter, await log.ids(filter)]).toEqual([filter, [wanted.call_id]]);
      expect(await log.ids({ user: 'u', tool: 'issue_refund' })).toEqual([]);
      expect(await log.ids({ user: 't' })).toEqual([]);
    });

    it('keeps NUL, lone surrogates and every digit, in records and in filters', async () => {
      const log = await newLog(policy());
      const odd = 'a\0b\n\ud800\\';
      const args = '{"row":9007199254740995,"rate":0.12345678901234567890123,"k\\u0000":"v\\u0000","__proto__":"p"}';
      const fields = { user: odd, tool: odd, source: odd, conversation: odd, run_id: odd, key: odd };
      const call = callEvent(log.tenant, { ...fields, prompt: odd, metadata: { [odd]: odd }, arguments: args });
      const broken = callEvent(log.tenant, { ...DENIED, arguments: '{"note":"hal\0' });
      await log.write(call, outcomeEvent(call, { result: { digest: 'd', size: 1, excerpt: odd } }), broken);

      const { body, text } = await log.get(`calls/${call.call_id}`);
      expect(body).toMatchObject({ ...fields, prompt: odd, metadata: { [odd]: odd }, result: { excerpt: odd } });
      expect(text).toContain(`"arguments":${args}`);
      expect((await log.get(`calls/${broken.call_id}`)).body.arguments).toBe('{"note":"hal\0');
      for (const filter of [fields, { argument: '9007199254740995' }, { argument: 'v\0' }, { argument: 'p' }]) {
        expect(await log.ids(filter)).toEqual([call.call_id]);
      }
      expect(await log.ids({ argument: '9007199254740996' })).toEqual([]);
      expect((await log.get('overview')).body.slowest).toMatchObject([{ source: odd, tool: odd }]);
      expect(await log.verify()).toMatchObject({ ok: true });
    });

    it('pages newest first without a repeat or a gap, for common and for rare values', async () => {
      const log = await newLog(policy());
      const calls = Array.from({ length: 5200 }, (_, n) =>
        callEvent(log.tenant, { time: at(Math.floor(n / 7)), user: n < 30 || n === 5199 ? 'rare' : 'ann' }),
      );
      await log.write(...calls);
      const walk = async (query: string) => {
        const ids: string[] = [];
        for (let cursor: string | null = ''; cursor !== null;) {
          const { body } = await log.get(`calls?${query}${cursor && `&cursor=${cursor}`}`);
          ids.push(...body.data.map(({ id }: { id: string }) => id));
          cursor = body.next_cursor;
        }
        return ids.reverse();
      };
      const idsOf = (user: string) => calls.filter((call) => call.user === user).map(({ call_id }) => call_id);
      expect(await walk('user=ann&limit=1000')).toEqual(idsOf('ann'));
      expect(await walk('user=rare&limit=4')).toEqual(idsOf('rare'));
    }, 120_000);

    it('ends a page of very large calls early, and goes on from there', async () => {
      const log = await newLog(policy());
      const large = { arguments: JSON.stringify({ text: 'x'.repeat(2 ** 20) }) };
      await log.write(...Array.from({ length: 10 }, () => callEvent(log.tenant, large)));
      const { body } = await log.get('calls');
      expect(body.data).toHaveLength(8);
      expect(await log.ids({ cursor: body.next_cursor })).toHaveLength(2);
      expect(await log.verify()).toMatchObject({ ok: true, verified: 11 });
    }, 120_000);

    it("finds an earlier release's calls by their approval and by each of their runs, after the migration", async () => {
      const log = await newLog(policy());
      const held = callEvent(log.tenant, { ...HELD, tool: '\0"approval_id":"apr_2"' });
      await log.write(held, { ...held, id: 'evt_sent', decision: 'approved', nonce: 'n', run_id: 'run_2' });
      await log.ids();
      const { database } = policy();
      await database.auditCall.updateMany({ where: { tenant: log.tenant }, data: { terms: [] } });
      const name = readdirSync(MIGRATIONS).find((each) => each.endsWith('_call_index'));
      const sql = readFileSync(new URL(`${name}/migration.sql`, MIGRATIONS), 'utf8');
      await database.$executeRawUnsafe(
        `${sql.slice(sql.indexOf('UPDATE'), sql.lastIndexOf(';'))} AND tenant = $1`,
        log.tenant,
      );

      for (const filter of [{ approval_id: 'apr_1' }, { run_id: held.run_id }, { run_id: 'run_2' }]) {
        expect(await log.ids(filter)).toEqual([held.call_id]);
      }
      expect(await log.ids({ approval_id: 'apr_2' })).toEqual([]);
    });

    it('counts no running call as a failure, and finds the very calls that it counts', async () => {
      const log = await newLog(policy());
      const sent = (second: number, time_limit_ms: number) =>
        callEvent(log.tenant, { time: at(second), time_limit_ms });
      const [lost, wrong, fine, running] = [sent(0, 1000), sent(1, 1e15), sent(2, 1e15), sent(3, 1e15)];
      await log.write(lost, wrong, fine, running, outcomeEvent(wrong, { outcome: 'tool_error' }), outcomeEvent(fine));

      const { body } = await log.get(`overview?from=${at(0)}&to=${at(4)}`);
      expect(body).toMatchObject({
        series: [false, false, false, true].map((running) => ({ running })),
        failing: [{ calls: 4, failures: 2 }],
        sources: [{ calls: 4, failures: 1, running: 1, last_outcome: 'ok' }],
      });
      const expected = { running: [running], lost: [lost], unknown: [running, lost], failure: [wrong, lost] };
      for (const [outcome, calls] of Object.entries(expected)) {
        expect([outcome, await log.ids({ outcome })]).toEqual([outcome, calls.map(({ call_id }) => call_id)]);
      }
    });

    it('refuses a bad query by name', async () => {
      const log = await newLog(policy());
      for (const query of [
        `from=${at(1)}&to=${at(0)}`,
        'decision=maybe',
        'from=yesterday',
        'limit=1001',
        'cursor=zz',
        'usr=ann',
        'user=a&user=b',
      ]) {
        const { status, body } = await log.get(`calls?${query}`);
        expect([status, body.error.param]).toEqual([400, query.split('=')[0]]);
      }
    });

    it("shows a tenant nothing of another's log, and an approver nothing at all", async () => {
      const [mine, theirs] = [await newLog(policy()), await newLog(policy())];
      const call = callEvent(theirs.tenant, { definition: '{}' });
      await mine.write(call, { ...outcomeEvent(call), id: call.id, tenant: mine.tenant });
      expect(await mine.ids({ user: 'ann' })).toEqual([]);
      expect((await mine.get(`calls/${call.call_id}`)).status).toBe(404);
      expect((await mine.get(`definitions/${call.fingerprint}`)).status).toBe(404);
      expect((await theirs.get(`calls/${call.call_id}`)).body.outcome).toBe('unknown');

      const auditor = await policy().member(mine.tenant, 'auditor');
      const approver = await policy().member(mine.tenant, 'approver');
      for (const route of ['calls', 'changes', 'overview', 'audit/export', 'audit/checkpoint']) {
        expect((await auditor('GET', `/tenants/${mine.tenant}/${route}`)).status).toBe(200);
        expect((await auditor('GET', `/tenants/${theirs.tenant}/${route}`)).status).toBe(403);
        expect((await approver('GET', `/tenants/${mine.tenant}/${route}`)).status).toBe(403);
      }
    });

    it('replays draft rules on past calls, and counts those it cannot judge', async () => {
      const log = await newLog(policy());
      const refund = (amount: number, fields?: Partial<CallEvent>) =>
        callEvent(log.tenant, { time: at(amount), arguments: `{"amount":${amount}}`, ...fields });
      const freed = refund(1, { ...DENIED, reason: 'rule', rule: 'old' });
      await log.write(freed, refund(2, DENIED), refund(3, { ...DENIED, arguments: '{' }), refund(900, HELD));
      await log.write(...Array.from({ length: 300 }, (_, n) => refund(10 + n)));
      const rules = [{ name: 'big', tools: ['desk/*'], when: 'args.amount >= 280', effect: 'approve' }];
      const replay = (body: object) => policy().admin('POST', `/tenants/${log.tenant}/rules/replay`, body);

      const { body } = await replay({ rules });
      expect(body).toMatchObject({ examined: 302, changed: 31, skipped: 2 });
      expect(body.examples).toHaveLength(20);
      expect(body.examples[0]).toMatchObject({
        call: { arguments: { amount: 309 } },
        draft: { effect: 'hold', rule: 'big' },
      });
      expect((await replay({ rules, to: at(1) })).body.examples).toMatchObject([
        { call: { id: freed.call_id }, was: { effect: 'deny', rule: 'old' }, draft: { effect: 'allow' } },
      ]);
      const refusal = await replay({ rules: [{ ...rules[0], when: 'args.amount >' }] });
      expect([refusal.status, refusal.body.error.param]).toEqual([400, 'rules[0].when']);
    });

    it('sums up calls by time, tool and source', async () => {
      const log = await newLog(policy());
      const slow = callEvent(log.tenant, { time: at(0), tool: 'slow' });
      const broken = callEvent(log.tenant, { time: at(70), tool: 'broken' });
      const denied = callEvent(log.tenant, { ...DENIED, time: at(80) });
      await log.write(slow, broken, denied, outcomeEvent(slow, { duration_ms: 900 }));
      await log.write(outcomeEvent(broken, { outcome: 'failed' }));

      expect(overviewSchema.parse((await log.get(`overview?from=${at(0)}&to=${at(3600)}`)).body)).toMatchObject({
        bucket_seconds: 60,
        calls: 3,
        truncated: false,
        series: [
          { time: at(0), decision: 'allowed', outcome: 'ok', calls: 1 },
          { time: at(60), decision: 'allowed', outcome: 'failed', calls: 1 },
          { time: at(60), decision: 'denied', outcome: 'not_run', calls: 1 },
        ],
        slowest: [{ tool: 'slow', mean_ms: 900 }, { tool: 'broken' }],
        failing: [{ tool: 'broken', calls: 1, failures: 1 }],
        sources: [{ source: 'desk', calls: 2, failures: 1, last_time: at(70), last_outcome: 'failed' }],
      });
    });
  });
}
