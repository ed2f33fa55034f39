import { describeWithServices, eventually, startPostgres, startRedis, type Service } from '@toolgate/testing';
import pg from 'pg';
import { startTestPolicy, type TestPolicy } from '../../app/policy.fixture';

export default function (): void {
  describeWithServices('a Postgres server', () => {
    let services: Service[];
    let policy: TestPolicy;
    let owner: pg.Client;

    beforeAll(async () => {
      services = await Promise.all([startPostgres(), startRedis()]);
      owner = new pg.Client(services[0]!.url);
      await owner.connect();
      await owner.query(`ALTER DATABASE ${owner.database} SET synchronous_commit = off`);
      policy = await startTestPolicy({ env: { DATABASE_URL: services[0]!.url, REDIS_URL: services[1]!.url } });
    }, 120_000);
    afterAll(async () => {
      await Promise.all([policy.close(), owner.end()]);
      await Promise.all(services.map((service) => service.stop()));
    });

    test('commits to its disk before it answers, whatever its default', async () => {
      expect(await policy.database.$queryRaw`SELECT current_setting('synchronous_commit') AS value`).toEqual([
        { value: 'on' },
      ]);
    });

    test('makes the app unready from a write that finds its disk full, until there is room', async () => {
      const readiness = async () => {
        const response = await fetch(`${policy.url}/readyz`);
        return [response.status, await response.text(), (await policy.plane.storage.status({ seen: null })).disk_full];
      };
      // The error that Postgres gives when it cannot extend a table.
      await owner.query(`
      CREATE FUNCTION no_rows() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
      CREATE FUNCTION no_tables() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
      CREATE TRIGGER no_room BEFORE INSERT ON audit_events EXECUTE FUNCTION no_rows();
      CREATE EVENT TRIGGER no_room ON ddl_command_start WHEN TAG IN ('CREATE TABLE AS') EXECUTE FUNCTION no_tables()`);
      await expect(policy.tenant()).rejects.toThrow('disk full');
      expect(await readiness()).toEqual([503, expect.stringContaining('disk full'), true]);

      await owner.query('DROP FUNCTION no_rows, no_tables CASCADE');
      await eventually(async () => expect(await readiness()).toEqual([200, '{"status":"ok"}', false]));
      await policy.tenant();
    });
  });
}
