import { invalid, refusal } from '../../app/refusal.fixture';
import { newLog, onBothDatabases } from '../audit.fixture';
import { callEvent, outcomeEvent } from '../events.fixture';

export default function (): void {
  onBothDatabases((policy) => {
    it("exports only later events, or those of the calls that the log's filters find", async () => {
      const log = await newLog(policy());
      const many = (last: string) => JSON.stringify({ list: [...Array(70).keys(), last] });
      const ann = callEvent(log.tenant, { time: '2020-01-01T00:00:00.000Z', arguments: many('pay_1') });
      const bob = callEvent(log.tenant, { user: 'bob', arguments: many('pay_2') });
      await log.write(ann, bob, outcomeEvent(bob, { outcome: 'failed' }), outcomeEvent(ann));
      const all = await log.lines();

      for (const [query, seqs] of Object.entries({
        'after=0': [1, 2, 3, 4, 5],
        'after=3': [4, 5],
        'after=99': [],
        'user=ann': [2, 5],
        'user=ann&after=2': [5],
        'user=nobody': [],
        'outcome=failed': [3, 4],
        'argument=pay_2': [3, 4],
        'from=2021-01-01T00:00:00Z': [1, 3, 4],
        'to=2020-01-01T00:00:00Z': [2, 5],
      })) {
        const expected = seqs.map((seq) => `${all[seq - 1]}\n`).join('');
        expect([query, (await log.get(`audit/export?${query}`)).text]).toEqual([query, expected]);
      }
      expect((await log.get('audit/export?format=csv&user=bob')).text.match(/^"?\w+/gm)).toHaveLength(3);
      expect(refusal(await log.get('audit/export?after=-1'))).toEqual(invalid('after'));
    });

    it("ends a call's row in the CSV with its method, and whether it is redacted", async () => {
      const log = await newLog(policy());
      await log.write(callEvent(log.tenant), callEvent(log.tenant, { method: 'prompts/get', redacted: true }));
      const rows = (await log.get('audit/export?format=csv&user=ann')).text.trimEnd().split('\r\n');
      expect(rows.map((row) => row.replaceAll('"', '').split(',').slice(-2).join())).toEqual([
        'method,redacted',
        'tools/call,false',
        'prompts/get,true',
      ]);
    });
  });
}
