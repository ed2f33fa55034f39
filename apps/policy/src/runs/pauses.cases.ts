import { newId } from '@toolgate/contracts';
import { Pauses } from './pauses';
import { RunSweeper } from './run-sweeper';
import { describeOnBothDatabases, PAST, times } from './runs.fixture';

export default function (): void {
  describeOnBothDatabases((app) => {
    async function pause(questions: number, alive_ms: number | null = null) {
      const store = app().policy.app.get(Pauses);
      const name = { scope: app().scope, id: newId('ask') };
      await store.create({ ...name, run_id: null, text: 'CANARY \u0000', questions, wait_ms: 600_000, alive_ms });
      const where = { id: name.id };
      return {
        store,
        name,
        status: async () => (await store.read(name))?.status,
        take: async () => (await store.take({ ...name, alive_ms: 600_000, intent: null })).taken,
        row: () => app().policy.database.pause.findUnique({ where }),
        set: (data: object) => app().policy.database.pause.update({ where, data }),
      };
    }

    it('keeps the first answer to each question, sealed, and lets one of many take them', async () => {
      const { store, name, take, row } = await pause(2);
      await store.answer({ ...name, answers: [null, 'CANARY b'] });
      expect(await take()).toBe(false);
      const answered = await store.answer({ ...name, answers: ['a', 'other'] });
      expect(answered).toMatchObject({ status: 'answered', text: 'CANARY \u0000', answers: ['a', 'CANARY b'] });
      expect((await times(5, take)).filter(Boolean)).toHaveLength(1);
      expect(await store.end({ ...name, next: 'stopped', unless_taken: true })).toEqual({ ended: false });
      expect(JSON.stringify(await row())).not.toContain('CANARY');
      for (const { scope } of await app().strangers()) expect(await store.read({ ...name, scope })).toBeNull();
    });

    it('lets nobody take a pause that has expired, or whose gateway has gone', async () => {
      const [expired, held] = [await pause(0), await pause(0, 600_000)];
      await expired.set({ expires_at: PAST });
      await held.set({ alive_until: PAST });
      await held.store.keepAlive({ ...held.name, alive_ms: 600_000 });
      expect([await held.status(), await held.take(), await expired.take()]).toEqual(['lost', false, false]);
      while (await app().policy.app.get(RunSweeper).sweep());
      expect(await expired.row()).toBeNull();
    });
  });
}
