import { verifyExport } from '@toolgate/audit-chain';
import { eventually, startSinkReceiver, type SinkReceiver } from '@toolgate/testing';
import { invalid, refusal } from '../app/refusal.fixture';
import { newLog, onBothDatabases } from '../audit/audit.fixture';
import { approvalEvent, callEvent, DENIED, outcomeEvent } from '../audit/events.fixture';
import { Retention } from '../audit/log/retention';
import { Cursors } from './cursors';
import { SinkDispatcher } from './sink-dispatcher';

const KEYS = { access_key_id: 'AKID', secret_access_key: 'CANARY-KEY' };

export default function (): void {
  onBothDatabases((policy) => {
    let receiver: SinkReceiver;
    let log: Awaited<ReturnType<typeof newLog>>;
    beforeEach(async () => ([receiver, log] = await Promise.all([startSinkReceiver(), newLog(policy())])));
    afterEach(() => api('DELETE', '').then(() => receiver.stop()));

    const api = (method: string, path: string, body?: unknown) =>
      policy().admin(method, `/tenants/${log.tenant}${path}`, body);
    const put = async (sink: object = {}) => {
      const answer = await api('PUT', '/sinks/siem', { kind: 'http', url: receiver.url, ...sink });
      expect(answer.body).not.toHaveProperty('error');
    };
    const test = async () => (await api('POST', '/sinks/siem/test')).body.problem;
    const status = async () => (await log.get('sinks/siem/status')).body;
    const caughtUp = async () => {
      await policy().app.get(Cursors).retryNow(policy().database, log.tenant, 'siem');
      await eventually(async () => {
        policy().app.get(SinkDispatcher).wake();
        expect(await status()).toMatchObject({ lag_events: 0, lag_seconds: 0, failures: 0 });
      });
    };
    const verify = async (lines: string[]) =>
      verifyExport(lines, (await log.get('audit/checkpoint')).text, (await log.get('audit/public-key')).text);
    /** A starved machine may let a lease run out, which repeats a batch. */
    const distinct = (lines: string[]) => [...new Set(lines)];
    const calls = (count: number) => Array.from({ length: count }, () => callEvent(log.tenant));

    it('sends the whole log in order, through an outage and a lost answer, and the copy verifies', async () => {
      await log.write(...calls(510));
      receiver.answer = () => ({ status: 503, body: 'CANARY' });
      await put({ headers: { Authorization: 'Splunk abc' } });
      expect(await test()).toBe('It answered 503.');
      const failing = await status();
      expect(failing).toMatchObject({ delivered_seq: 0, lag_events: 513, last_error: { message: 'It answered 503.' } });
      expect(failing.lag_seconds).toBeGreaterThan(0);

      receiver.answer = () => 'lose';
      await eventually(() => test().then(() => expect(receiver.kept).not.toEqual([])));
      receiver.answer = () => ({ status: 204 });
      await caughtUp();
      expect(distinct(receiver.lines())).toEqual(await log.lines());
      expect(await verify(receiver.lines())).toMatchObject({ ok: true, unverified: 0, repeated: expect.any(Number) });
      expect(receiver.lines().length).toBeGreaterThan(1000);
      expect(receiver.kept[0]!.headers).toMatchObject({ authorization: 'Splunk abc' });
    });

    it('leaves no gap where retention erased events that waited, or that were sent already', async () => {
      await api('PATCH', '', { retention_days: 1 });
      await log.write(...calls(2));
      await put();
      await caughtUp();
      receiver.answer = () => ({ status: 500 });
      await log.write(callEvent(log.tenant, { user: 'MARK' }));
      const inTwoDays = new Date(Date.now() + 2 * 86_400_000);
      await policy().app.get(Retention).sweep(inTwoDays);
      // Refused, or else a batch that was read before the sweep could be taken after it.
      receiver.answer = ({ body }) => ({ status: body.includes('MARK') ? 500 : 200 });
      await caughtUp();
      expect(await verify(receiver.lines())).toMatchObject({ ok: true, erased: 1, unverified: 0 });
    });

    it('leaves no gap where a user was erased while their events waited', async () => {
      await log.write(callEvent(log.tenant, { user: 'MARK' }), ...calls(1));
      expect((await api('POST', '/erasures', { user: 'MARK' })).status).toBeLessThan(300);
      await put();
      await caughtUp();
      expect(receiver.lines().join()).not.toContain('MARK');
      expect(await verify(receiver.lines())).toMatchObject({ ok: true, erased: 1, unverified: 0 });
    });

    it('starts again for a new address, though the old one answers late, and not for a new credential', async () => {
      let answerOld: (() => void) | undefined;
      receiver.answer = ({ path }) =>
        path === '/old' ? new Promise((resolve) => (answerOld = () => resolve({ status: 200 }))) : { status: 500 };
      await put({ url: `${receiver.url}/old` });
      policy().app.get(SinkDispatcher).wake();
      await eventually(() => expect(answerOld).toBeDefined());
      await put({ url: `${receiver.url}/new` });
      answerOld!();
      expect(await test()).toBe('It answered 500.');
      receiver.answer = () => ({ status: 200 });
      await caughtUp();
      const before = await log.lines();
      expect(distinct(receiver.lines('/new'))).toEqual(before);

      await put({ url: `${receiver.url}/new?token=2` });
      await caughtUp();
      expect(distinct(receiver.lines('/new?token=2'))).toEqual((await log.lines()).slice(before.length));
      await put({ url: `${receiver.url}/late`, after: 3 });
      await caughtUp();
      expect(distinct(receiver.lines('/late'))).toEqual((await log.lines()).slice(3));
    });

    it('takes up a sink whose replica died, and ignores that replica afterwards', async () => {
      receiver.answer = () => ({ status: 500 });
      await put();
      const where = { tenant: log.tenant };
      await policy().database.sink.updateMany({ where, data: { lease: 'dead', leased_until: new Date(0) } });
      receiver.answer = () => ({ status: 200 });
      await caughtUp();
      const dead = { ...where, name: 'siem', lease: 'dead' } as any;
      await policy().app.get(Cursors).advance(dead, 99, { inSeconds: 0, bytes: null });
      expect((await status()).delivered_seq).toBe(2);
    });

    it('makes batches smaller for a receiver that finds them too large', async () => {
      await log.write(...calls(12));
      receiver.answer = ({ body }) => ({ status: body.length > 4000 ? 413 : 200 });
      await put();
      await caughtUp();
      expect(distinct(receiver.lines())).toEqual(await log.lines());
    });

    it('sends OTLP log records, and does not pass one that is rejected', async () => {
      const call = callEvent(log.tenant, { user: 'BAD', time: '2030-01-01T00:00:00.001Z' });
      await log.write(call);
      const rejection = JSON.stringify({ partialSuccess: { rejectedLogRecords: '1' } });
      receiver.answer = ({ body }) => ({ status: 200, body: body.includes('BAD') ? rejection : '{}' });
      await put({ kind: 'otlp' });
      expect(await test()).toBe('It rejected 1 of the log records.');
      expect((await status()).delivered_seq).toBe(1);

      receiver.answer = () => ({ status: 200, body: '{"partialSuccess":{"rejectedLogRecords":"0"}}' });
      await caughtUp();
      const records = receiver
        .lines('/v1/logs')
        .flatMap((body) => JSON.parse(body).resourceLogs[0].scopeLogs[0].logRecords);
      expect(records[1]).toMatchObject({ timeUnixNano: '1893456000001000000', eventName: 'toolgate.audit.call' });
      expect(await verify(records.map(({ body }) => body.stringValue))).toMatchObject({ ok: true, verified: 4 });
    });

    it('puts signed objects of OCSF events, which keep what verifies', async () => {
      const call = callEvent(log.tenant, { ...DENIED, rule: 'big', user: 'a\u2028b' });
      await log.write(call, outcomeEvent(call), approvalEvent(call));
      await put({ kind: 's3', url: `${receiver.url}/bucket/audit/`, format: 'ocsf', region: 'eu-west-1', ...KEYS });
      await caughtUp();
      const { method, path, headers, body } = receiver.kept[0]!;
      expect(`${method} ${path}`).toMatch(RegExp(`^PUT /bucket/audit/${log.tenant}/0{14}1-0{14}5-\\w{16}.ocsf.json$`));
      expect(headers.authorization).toMatch(/^AWS4-HMAC-SHA256 Credential=AKID\/\d{8}\/eu-west-1\/s3\//);
      expect(body).not.toContain('\u2028');
      const events = receiver.lines(path).map((line) => JSON.parse(line));
      expect(events.slice(0, 4)).toMatchObject([
        { class_uid: 6003, type_uid: 600301, api: { operation: 'create tenant' }, actor: { user: { name: 'admin' } } },
        { type_uid: 600399, action_id: 2, disposition_id: 2, policy: { name: 'big' }, time: Date.parse(call.time) },
        { status_id: 1, metadata: { correlation_uid: call.call_id, sequence: 3 } },
        { disposition_id: 8, actor: { user: { name: 'dana' } } },
      ]);
      expect(await verify(events.map(({ unmapped }) => JSON.stringify(unmapped)))).toMatchObject({ ok: true });

      receiver.answer = () => ({ status: 403, body: '<Error><Code>AccessDenied</Code></Error>' });
      expect(await test()).toBe('It answered 403 AccessDenied.');
    });

    it("keeps to the tenant's egress, when saved and when sending", async () => {
      await put();
      await caughtUp();
      await api('PATCH', '', { egress: ['public'] });
      expect(await test()).toContain('egress');
      const other = await api('PUT', '/sinks/other', { kind: 'http', url: receiver.url });
      expect(refusal(other)).toEqual([403, 'egress_denied', 'url']);
    });

    it('hides its secrets, keeps them through the document, and dies with its tenant', async () => {
      await put({ kind: 's3', headers: { 'x-amz-tagging': 'CANARY' }, ...KEYS });
      const document = (await api('GET', '/config')).body;
      expect(Object.keys(document.sinks)).toEqual(['siem']);
      expect((await api('PUT', '/config', document)).body.changes).toEqual([]);
      const shown = JSON.stringify([document, (await log.get('sinks')).body, await log.lines()]);
      expect(shown).not.toContain('CANARY');
      expect(JSON.stringify(await policy().database.$queryRaw`SELECT s::text FROM sinks s`)).not.toContain('CANARY');
      const moved = await api('PATCH', '/sinks/siem', { url: `${receiver.url}/other`, headers: null });
      expect(refusal(moved)).toEqual(invalid('secret_access_key'));

      const auditor = await policy().member(log.tenant, 'auditor');
      expect((await auditor('GET', `/tenants/${log.tenant}/sinks/siem/status`)).status).toBe(200);
      expect((await auditor('POST', `/tenants/${log.tenant}/sinks/siem/test`)).status).toBe(403);
      await api('DELETE', '');
      expect(await policy().database.sink.count({ where: { tenant: log.tenant } })).toBe(0);
    });

    it('names the field that does not fit', async () => {
      for (const [sink, field] of [
        [{ kind: 'syslog' }, 'kind'],
        [{ region: 'eu-west-1' }, 'region'],
        [{ after: 2 }, 'after'],
        [{ headers: { 'Content-Type': 'text/plain' } }, 'headers.Content-Type'],
        [{ kind: 's3' }, 'access_key_id'],
        [{ kind: 's3', ...KEYS, url: `${receiver.url}?a=1` }, 'url'],
        [{ kind: 's3', ...KEYS, headers: { Authorization: 'x' } }, 'headers.Authorization'],
      ] as const) {
        const answer = await api('PUT', '/sinks/siem', { kind: 'http', url: receiver.url, ...sink });
        expect(refusal(answer)).toEqual(invalid(field));
      }
      expect((await api('POST', '/sinks/siem/test')).status).toBe(404);
    });
  });
}
