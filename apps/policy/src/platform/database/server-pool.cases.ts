import { chownSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createLogger } from '@toolgate/telemetry';
import {
  describeWithServices,
  eventually,
  selfSignedPem,
  startOwnPostgres,
  startPgBouncer,
  type Service,
} from '@toolgate/testing';
import pg from 'pg';
import { newSecretKey } from '../../app/policy.fixture';
import { readSettings } from '../settings';
import { Prisma } from './database';
import { isOutage } from './is-outage';
import { migrate, shippedMigrations } from './migrate';
import { openDatabase, type OpenDatabase } from './open-database';
import { PREPARED } from './statement-name';

const opened: OpenDatabase[] = [];

async function open(DATABASE_URL: string, seconds = 60) {
  const settings = readSettings({
    DATABASE_URL,
    REDIS_URL: 'redis://unused',
    TOOLGATE_ADMIN_TOKEN: 'test-admin-token',
    TOOLGATE_INTERNAL_TOKEN: 'test-internal-token',
    TOOLGATE_SECRET_KEY: newSecretKey(),
    TOOLGATE_DATABASE_TIMEOUT_SECONDS: String(seconds),
  });
  const each = await openDatabase(settings, undefined, createLogger('policy', 'silent'));
  opened.push(each);
  return each.database;
}

async function query(url: string, text: string) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

const SETTINGS = `SELECT current_setting('timezone') AS zone, current_setting('statement_timeout') AS statement,
  current_setting('idle_in_transaction_session_timeout') AS idle, current_setting('synchronous_commit') AS commit,
  current_setting('transaction_isolation') AS isolation`;

const member = (id: string, expires_at?: Date) => ({ id, name: id, hash: id, grants: [], revision: 1, expires_at });

export default function (): void {
  describeWithServices(
    "a company's Postgres",
    () => {
      let postgres: Service;
      let bouncer: Service;
      const urlOf = (way: string) => (way === 'directly' ? postgres : bouncer).url;

      beforeAll(async () => {
        postgres = await startOwnPostgres();
        await query(
          postgres.url,
          `ALTER DATABASE postgres SET timezone = 'Asia/Tokyo';
          ALTER DATABASE postgres SET synchronous_commit = off;
          ALTER ROLE postgres SET datestyle = 'German, DMY';
          ALTER ROLE postgres SET extra_float_digits = -3;
          ALTER ROLE postgres SET default_transaction_isolation = 'repeatable read'`,
        );
        bouncer = await startPgBouncer(postgres.url);
      }, 120_000);
      afterEach(() => Promise.all(opened.splice(0).map((each) => each.close())));
      afterAll(() => bouncer.stop().then(() => postgres.stop()));

      test('is migrated once by apps that start together behind PgBouncer', async () => {
        await Promise.all([open(bouncer.url), open(bouncer.url), open(bouncer.url)]);
        const repeated = 'SELECT 1 FROM _prisma_migrations GROUP BY migration_name HAVING count(*) > 1';
        expect(await query(postgres.url, repeated)).toEqual([]);
        expect(await query(postgres.url, `SELECT 1 FROM pg_locks WHERE locktype = 'advisory'`)).toEqual([]);
      });

      describe.each(['directly', 'behind PgBouncer'])('%s', (way) => {
        test('stores and reads times and numbers exactly, whatever its defaults', async () => {
          const database = await open(urlOf(way));
          const time = new Date('2031-02-03T04:05:06.789Z');
          await database.member.create({ data: member(way, time) });
          await database.$transaction((tx) => tx.member.create({ data: member(`${way} 2`, time) }));
          const stored = `SELECT (extract(epoch FROM expires_at) * 1000)::bigint AS ms FROM members WHERE id LIKE '${way}%'`;
          expect(await query(postgres.url, stored)).toEqual([{ ms: `${+time}` }, { ms: `${+time}` }]);
          expect(await database.member.findUnique({ where: { id: way } })).toMatchObject({ expires_at: time });
          expect(await database.$queryRaw`SELECT 1234567890123456::float8 AS n`).toEqual([{ n: 1234567890123456 }]);
        });

        test('has its time limits, durable commits and isolation in a transaction and outside one', async () => {
          const database = await open(urlOf(way));
          const ours = { zone: 'UTC', statement: '1min', idle: '1min', commit: 'on', isolation: 'read committed' };
          expect(await database.$queryRawUnsafe(SETTINGS)).toEqual([ours]);
          expect(await database.$transaction((tx) => tx.$queryRawUnsafe(SETTINGS))).toEqual([ours]);
          expect(await database.directTransaction((tx) => tx.$queryRaw(Prisma.raw(SETTINGS)))).toEqual([ours]);
          expect(
            await database.$transaction((tx) => tx.$queryRawUnsafe(SETTINGS), { isolationLevel: 'RepeatableRead' }),
          ).toEqual([{ ...ours, isolation: 'repeatable read' }]);
        });

        test('reports a statement that fails, or fails only as it commits, and goes on', async () => {
          const database = await open(urlOf(way));
          await database.$executeRaw`CREATE TABLE late (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)`;
          await expect(database.direct.$executeRaw(Prisma.sql`SELECT 1 / ${0}`)).rejects.toThrow('division by zero');
          await expect(database.direct.$executeRaw(Prisma.sql`INSERT INTO late VALUES (1), (${1})`)).rejects.toThrow(
            'duplicate',
          );
          expect(await database.direct.$executeRaw(Prisma.sql`INSERT INTO late VALUES (1), (${2})`)).toBe(2);
          await database.$executeRaw`DROP TABLE late`;
        });
      });

      test('keeps prepared statements on a direct connection', async () => {
        const database = await open(postgres.url);
        const count = Prisma.sql`${PREPARED} SELECT 1 FROM pg_prepared_statements WHERE ${1} = 1`;
        expect(await database.direct.$executeRaw(count)).toBe(1);
        const prepared = await database.$transaction(async (tx) => {
          for (const ids of [['a'], ['a', 'b'], ['a', 'b', 'c']]) await tx.member.count({ where: { id: { in: ids } } });
          return tx.$executeRaw`SELECT FROM pg_prepared_statements WHERE statement LIKE '%"members"%'`;
        });
        expect(prepared).toBe(1);
      });

      test('leaves nothing in a session that PgBouncer shares', async () => {
        const single = await startPgBouncer(postgres.url, { default_pool_size: '1' });
        try {
          const state = `${SETTINGS}, current_setting('search_path') AS path,
            (SELECT count(*) FROM pg_prepared_statements) AS prepared`;
          const before = await query(single.url, state);
          const database = await open(single.url);
          const one = Prisma.sql`${PREPARED} SELECT ${1}::int`;
          await Promise.all(
            [1, 2, 3].flatMap(() => [
              database.direct.$executeRaw(one),
              database.$transaction((tx) => tx.$queryRaw(one)),
            ]),
          );
          expect(await query(single.url, state)).toEqual(before);
        } finally {
          await single.stop();
        }
      });

      test('has the server end a statement that takes too long behind PgBouncer', async () => {
        // On a starved machine, starting may itself take longer than the limit.
        const database = await eventually(() => open(bouncer.url, 0.3));
        await eventually(() => database.$executeRaw`SELECT 1`);
        expect(await database.$executeRaw`SELECT pg_sleep(600)`.catch(isOutage)).toBe(true);
        const sleeping = `SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'`;
        await eventually(async () => expect(await query(postgres.url, sleeping)).toEqual([]));
      });

      test('keeps its tables in the schema that the URL or the role names', async () => {
        const named = await open(`${bouncer.url}?schema=Tool%20gate`);
        await named.member.create({ data: member('named') });
        const path = encodeURIComponent('"Tool gate",public');
        const others = [
          await open(`${postgres.url}?schema=Tool+gate`),
          await open(`${postgres.url}?search_path=${path}`),
          await open(`${bouncer.url}?options=${encodeURIComponent('-c search_path="Tool\\ gate"')}`),
        ];
        await query(
          postgres.url,
          `CREATE ROLE tenant LOGIN SUPERUSER; ALTER ROLE tenant SET search_path = 'Tool gate'`,
        );
        others.push(await open(postgres.url.replace('//postgres@', '//tenant@')));
        for (const database of [named, ...others]) {
          expect(await database.member.findMany({ select: { id: true } })).toEqual([{ id: 'named' }]);
          expect(await database.$queryRaw`SELECT id FROM members`).toEqual([{ id: 'named' }]);
        }
        await expect(open(`${postgres.url}?search_path=missing`)).rejects.toThrow(
          /DATABASE_URL: .*search_path.*missing/,
        );
      });

      test('starts no empty installation beside the tables of release 0.1.0', async () => {
        await query(postgres.url, 'CREATE DATABASE released');
        const url = new URL('/released', postgres.url).href;
        const client = new pg.Client(url);
        await client.connect();
        await migrate(client, shippedMigrations().slice(0, 1)).finally(() => client.end());
        await expect(open(`${url}?schema=toolgate`)).rejects.toThrow('tables are in the schema public');
        await open(`${url}?schema=public`);
        expect(await (await open(`${url}?schema=second`)).member.count()).toBe(0);
      });

      test('says what a TLS connection lacks', async () => {
        const url = `${postgres.url.replace('127.0.0.1', 'localhost')}?sslmode=require`;
        await expect(open(url)).rejects.toThrow('does not support SSL');

        const [{ data_directory: folder }] = await query(postgres.url, 'SHOW data_directory');
        const [pem, { uid, gid }] = [selfSignedPem('localhost'), statSync(folder)];
        for (const name of ['server.crt', 'server.key']) {
          writeFileSync(join(folder, name), pem, { mode: 0o600 });
          chownSync(join(folder, name), uid, gid);
        }
        await query(postgres.url, 'ALTER SYSTEM SET ssl = on');
        await query(postgres.url, 'SELECT pg_reload_conf()');
        const trusting = `${url}&sslrootcert=${join(folder, 'server.crt')}`;
        await eventually(() => open(trusting));

        await expect(open(url)).rejects.toThrow(/DEPTH_ZERO_SELF_SIGNED_CERT.*sslrootcert=/);
        await expect(open(`${trusting}.missing`)).rejects.toThrow(/DATABASE_URL: .*server\.crt\.missing/);
        await expect(open(trusting.replace('localhost', '127.0.0.1'))).rejects.toThrow('for another host name');
      });
    },
    { own: true, pgBouncer: true },
  );
}
