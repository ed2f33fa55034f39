import { newId } from '@toolgate/contracts';
import { describeOnBothDatabases } from '../runs.fixture';

export default function (): void {
  describeOnBothDatabases((app) => {
    test.each([false, true])(
      'statements in one trip run in order, and fail as one (with the commit: %s)',
      async (ends) => {
        const { database } = app().policy;
        const [kept, lost] = [newId('gw'), newId('gw')];
        const write = (id: string, divisor: number) =>
          database.directTransaction((tx, commitWith) => {
            const started = Promise.all([
              tx.$executeRaw`INSERT INTO reporters (id, sequence, expires_at) VALUES (${id}, 6, now() + interval '1 hour')`,
              tx.$executeRaw`UPDATE reporters SET sequence = sequence / ${divisor}::int WHERE id = ${id}`,
              tx.$queryRaw`SELECT sequence::int FROM reporters WHERE id = ${id}`,
            ]);
            return ends ? commitWith(started) : started;
          });
        await expect(write(lost, 0)).rejects.toThrow('division by zero');
        expect(await write(kept, 2)).toEqual([1, 1, [{ sequence: 3 }]]);
        expect(await database.reporter.findMany({ where: { id: { in: [kept, lost] } } })).toMatchObject([{ id: kept }]);
      },
    );

    test('a transaction whose failure was overlooked does not pass for committed', async () => {
      const overlooking = app().policy.database.directTransaction((tx) => tx.$queryRaw`SELECT 1 / 0`.catch(() => {}));
      await expect(overlooking).rejects.toThrow('rolled back');
    });
  });
}
