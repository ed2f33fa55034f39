import { Redis } from 'ioredis';
import pg from 'pg';
import { describeWithServices, startOwnPostgres, startOwnRedis } from '..';

async function query(connectionString: string, statement: string) {
  const client = new pg.Client({ connectionString });
  await client.connect();
  return client.query(statement).finally(() => client.end());
}

describeWithServices(
  'services that a test owns',
  () => {
    it('keeps committed rows when Postgres is paused, killed and restarted', async () => {
      const postgres = await startOwnPostgres();
      try {
        await query(postgres.url, 'CREATE TABLE kept AS SELECT 7 AS n');
        postgres.process.pause();
        await postgres.process.restart();
        expect((await query(postgres.url, 'SELECT n FROM kept')).rows).toEqual([{ n: 7 }]);
      } finally {
        await postgres.stop();
      }
      await expect(query(postgres.url, 'SELECT 1')).rejects.toMatchObject({ code: 'ECONNREFUSED' });
    });

    it('keeps acknowledged writes when Redis is killed and restarted', async () => {
      const redis = await startOwnRedis();
      const client = new Redis(redis.url).on('error', () => undefined);
      try {
        await client.set('kept', '7');
        await redis.process.restart();
        expect(await client.get('kept')).toBe('7');
      } finally {
        client.disconnect();
        await redis.stop();
      }
    });
  },
  { own: true },
);
