import { describeWithServices, startPostgres, type Service } from '@toolgate/testing';
import pg from 'pg';
import { migrate, shippedMigrations, type Migration } from './migrate';

describeWithServices('migrations', () => {
  const shipped = shippedMigrations();
  const next = { name: '9998_next', sql: 'CREATE TABLE next (id int)' };
  let postgres: Service;

  async function run(migrations: Migration[]): Promise<string[]> {
    const client = new pg.Client(postgres.url);
    await client.connect();
    try {
      await migrate(client, migrations);
      return (await client.query('SELECT migration_name AS name FROM _prisma_migrations ORDER BY 1')).rows.map(
        ({ name }) => name,
      );
    } finally {
      await client.end();
    }
  }

  beforeAll(async () => (postgres = await startPostgres()));
  afterAll(() => postgres.stop());

  test('are applied once by replicas that start together', async () => {
    const names = shipped.map(({ name }) => name);
    expect(await Promise.all([run(shipped), run(shipped), run(shipped)])).toEqual([names, names, names]);
  });

  test('leave nothing behind when one fails', async () => {
    await expect(run([...shipped, next, { name: '9999_bad', sql: 'CREATE nonsense' }])).rejects.toThrow('syntax');
    expect(await run(shipped)).not.toContain(next.name);
  });

  test('refuse a database from a newer release, or from another build', async () => {
    await run([...shipped, next]);
    await expect(run(shipped)).rejects.toThrow('newer release (migration 9998_next)');
    await expect(run([...shipped, { ...next, sql: 'SELECT 1' }])).rejects.toThrow('another build');
  });
});
