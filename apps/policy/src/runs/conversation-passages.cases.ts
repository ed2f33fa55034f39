import { MAX_KEPT_CHARACTERS } from '@toolgate/contracts';
import { eventually } from '@toolgate/testing';
import { describeOnBothDatabases, PAST } from './runs.fixture';
import { RunSweeper } from './run-sweeper';

const AWKWARD = 'CANARY \u0000 \ud800 🙂';

export default function (): void {
  describeOnBothDatabases((app) => {
    const keep = (text: string) =>
      app().store.keepPassages({ scope: app().scope, conversation: AWKWARD, passages: [{ kind: 'user', text }] });
    const read = async ({ store, scope } = app()) =>
      (await store.passages({ scope, conversation: AWKWARD })).map(({ text }) => text);
    const rows = () => app().policy.database.passages.findMany({ where: { tenant: app().scope.tenant } });

    it('keeps the latest texts of a conversation in order, sealed, and from every other scope', async () => {
      for (const text of [AWKWARD, 'second']) await keep(text);
      expect(await read()).toEqual([AWKWARD, 'second']);
      for (const row of await rows()) expect(row.text).not.toContain('CANARY');
      for (const stranger of await app().strangers()) expect(await read(stranger)).toEqual([]);

      for (const text of ['x'.repeat(MAX_KEPT_CHARACTERS), 'last']) await keep(text);
      expect((await read()).map((text) => text.slice(0, 4))).toEqual(['xxxx', 'last']);
    });

    it('forgets them in time, and with their tenant', async () => {
      const { policy, scope, path } = app();
      await keep('old');
      await policy.database.passages.updateMany({ where: { tenant: scope.tenant }, data: { expires_at: PAST } });
      await keep('new');
      expect(await read()).toEqual(['new']);
      while (await policy.app.get(RunSweeper).sweep());
      await eventually(async () => expect(await rows()).toHaveLength(1));
      await policy.admin('DELETE', path);
      expect(await rows()).toEqual([]);
    });
  });
}
