import { verifyExport } from '@toolgate/audit-chain';
import { changeRecordSchema } from '@toolgate/contracts';
import { newLog, onBothDatabases } from '../audit.fixture';
import { callEvent, outcomeEvent } from '../events.fixture';
import { AuditLog } from '../log/audit-log';
import { Retention } from '../log/retention';
import { ChainService } from './chain.service';

const inDays = (days: number) => new Date(Date.now() + days * 86_400_000);

export default function (): void {
  onBothDatabases((policy) => {
    const sweep = (now: Date) => policy().app.get(Retention).sweep(now);

    it('shows history that was rewritten in the database, against a checkpoint kept elsewhere', async () => {
      const log = await newLog(policy());
      await log.write(...[1, 2, 3].map(() => callEvent(log.tenant)));
      const checkpoint = (await log.get('audit/checkpoint')).text;
      await log.write(callEvent(log.tenant));
      expect(await log.verify(checkpoint)).toMatchObject({ ok: true, verified: 4, unverified: 1 });

      const { auditEvent, auditPayload } = policy().database;
      const record = (seq: number) => ({ where: { tenant: log.tenant, seq } });
      await auditPayload.deleteMany(record(4));
      expect(await log.verify(checkpoint)).toMatchObject({ problem: 'edited', seq: 4 });
      await auditEvent.deleteMany(record(3));
      expect(await log.verify(checkpoint)).toMatchObject({ problem: 'removed', seq: 3 });
      await auditPayload.updateMany({ ...record(2), data: { payload: '{"user":"bob"}' } });
      expect(await log.verify(checkpoint)).toMatchObject({ problem: 'edited', seq: 2 });
    });

    it('leaves no gap after a transaction that rolled back', async () => {
      const log = await newLog(policy());
      const [lost, kept] = [callEvent(log.tenant), callEvent(log.tenant)];
      const failing = policy().database.$transaction(async (tx) => {
        await policy().app.get(AuditLog).append(tx, [lost]);
        throw new Error('rolled back');
      });
      await expect(failing).rejects.toThrow('rolled back');
      await log.write(kept);
      expect(await log.ids()).toEqual([kept.call_id]);
      expect(await log.verify()).toMatchObject({ ok: true, verified: 2 });
    });

    it("lists who changed what, and keeps a deleted tenant's log readable", async () => {
      const log = await newLog(policy());
      const call = callEvent(log.tenant);
      await log.write(call);
      expect((await policy().admin('DELETE', `/tenants/${log.tenant}`)).status).toBe(204);

      const newest = (await log.get('changes?limit=1')).body;
      const oldest = (await log.get(`changes?cursor=${newest.next_cursor}`)).body;
      const changes = [...newest.data, ...oldest.data].map((change) => changeRecordSchema.parse(change));
      expect(changes.map(({ action, kind }) => `${action} ${kind}`)).toEqual(['delete tenant', 'create tenant']);
      expect(changes[0]!.policy_revision).toBeGreaterThan(changes[1]!.policy_revision);
      expect(await log.ids()).toEqual([call.call_id]);
      expect(await log.verify()).toMatchObject({ ok: true, verified: 3 });
    });

    it('writes a CSV in which formulas stay text', async () => {
      const log = await newLog(policy());
      const cells = { user: '=1+1', conversation: ' @SUM(A1)', tool: '-2\n"x"', model: '\t+3', prompt: 'a\0' };
      await log.write(callEvent(log.tenant, cells));
      const { text, headers } = await log.get('audit/export?format=csv');
      expect(headers.get('content-type')).toBe('text/csv; charset=utf-8');
      expect(text).toMatch(/^seq,time,type,call_id,/);
      for (const cell of [
        `"'=1+1"`,
        `"' @SUM(A1)"`,
        `"'-2\n""x"""`,
        `"'\t+3"`,
        '"""a\\u0000"""',
        '"{""amount"":10}"',
      ]) {
        expect(text).toContain(`,${cell},`);
      }
      expect((await log.get('audit/export?format=xml')).body.error.param).toBe('format');
    });

    it('erases payloads after retention_days, as an event, and the chain still verifies', async () => {
      const [log, forever] = [await newLog(policy(), { retention_days: 30 }), await newLog(policy())];
      const personal = { user: 'MARK', conversation: 'MARK', prompt: 'MARK', arguments: '{"email":"MARK"}' };
      const old = callEvent(log.tenant, { ...personal, metadata: { m: 'MARK' } });
      const result = { digest: 'MARK', size: 4, excerpt: 'MARK' };
      await log.write(old, outcomeEvent(old, { result }), callEvent(forever.tenant, personal));
      const before = (await log.get('audit/checkpoint')).text;
      await sweep(inDays(29));
      expect(await log.ids({ argument: 'MARK' })).toEqual([old.call_id]);

      const young = callEvent(log.tenant);
      await log.write(young);
      const where = { tenant: log.tenant, seq: 4 };
      await policy().database.auditEvent.updateMany({ where, data: { stored_at: inDays(10) } });
      await sweep(inDays(31));
      await sweep(inDays(31));

      const lines = await log.lines();
      expect(lines.join()).not.toContain('MARK');
      expect(JSON.parse(lines.at(-1)!)).toMatchObject({ seq: 5, type: 'erasure', from_seq: 2, through_seq: 3 });
      expect(await log.verify()).toMatchObject({ ok: true, erased: 2, erasure_unverified: false });
      expect(await log.verify(before)).toMatchObject({ ok: true, verified: 3 });
      for (const filter of ['user', 'conversation', 'argument'])
        expect(await log.ids({ [filter]: 'MARK' })).toEqual([]);
      expect((await log.get('calls?tool=issue_refund')).body.data).toMatchObject([
        { id: young.call_id, erased: false, user: 'ann' },
        {
          id: old.call_id,
          erased: true,
          user: null,
          arguments: null,
          result: null,
          decision: 'allowed',
          outcome: 'ok',
        },
      ]);
      expect(await forever.ids({ user: 'MARK' })).toHaveLength(1);
    });

    it('indexes nothing erased, though the erasure came before any read', async () => {
      const log = await newLog(policy(), { retention_days: 1 });
      await log.write(callEvent(log.tenant));
      await sweep(inDays(2));
      expect(await log.ids({ user: 'ann' })).toEqual([]);
      expect(await log.ids()).toHaveLength(1);
    });

    it('reads an export only as it is taken, and it verifies though retention ran meanwhile', async () => {
      const log = await newLog(policy(), { retention_days: 1 });
      await log.write(...Array.from({ length: 1100 }, () => callEvent(log.tenant)));
      const checkpoint = (await log.get('audit/checkpoint')).text;
      let text = '';
      for await (const chunk of await policy().app.get(ChainService).export(log.tenant, { format: 'jsonl' })) {
        if (text === '') await sweep(inDays(2));
        text += chunk;
      }
      const result = await verifyExport(text.split('\n'), checkpoint, (await log.get('audit/public-key')).text);
      expect(result).toMatchObject({ ok: true, verified: 1101, erased: 601, unverified: 2 });
      expect(await log.ids({ user: 'ann' })).toEqual([]);
    }, 120_000);
  });
}
