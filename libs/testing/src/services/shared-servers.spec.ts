import { Redis } from 'ioredis';
import pg from 'pg';
import { describeWithServices, startOwnPostgres, startOwnRedis, startPostgres, startRedis } from '..';

describeWithServices(
  'servers named by TEST_DATABASE_URL and TEST_REDIS_URL',
  () => {
    const env = { ...process.env };
    afterEach(() => void (process.env = { ...env }));

    it('gives each caller a database of its own, and drops it', async () => {
      const server = await startOwnPostgres();
      process.env.TEST_DATABASE_URL = server.url;
      const [first, second] = [await startPostgres(), await startPostgres()];
      await first.stop();
      const client = new pg.Client(second.url);
      await client.connect();
      const { rows } = await client.query("SELECT datname FROM pg_database WHERE datname LIKE 'toolgate%'");
      await client.end().then(server.stop);
      expect(rows).toEqual([{ datname: new URL(second.url).pathname.slice(1) }]);
    });

    it('gives each caller an empty Redis database', async () => {
      const server = await startOwnRedis();
      process.env.TEST_REDIS_URL = server.url;
      const services = await Promise.all([startRedis(), startRedis()]);
      const clients = services.map(({ url }) => new Redis(url));
      const counts = await Promise.all(clients.map((client) => client.incr('count')));
      await Promise.all([...clients.map((client) => client.quit()), ...services.map((service) => service.stop())]);
      await server.stop();
      expect(counts).toEqual([1, 1]);
    });
  },
  { own: true },
);
