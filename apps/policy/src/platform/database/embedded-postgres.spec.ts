import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createLogger } from '@toolgate/telemetry';
import { temporaryFolder } from '@toolgate/testing';
import type { Settings } from '../settings';
import { openDatabase, type OpenDatabase } from './open-database';
import { checkpointIfDue, vacuumTables } from './upkeep';

const folder = temporaryFolder('embedded');
const open = () => openDatabase({} as Settings, folder.path, createLogger('policy', 'silent'));
let opened: OpenDatabase;

beforeAll(async () => {
  mkdirSync(join(folder.path, 'database.draft'));
  writeFileSync(join(folder.path, 'database.draft', 'PG_VERSION'), 'cut short');
  opened = await open();
  await opened.database.$executeRaw`CREATE TABLE notes (id int PRIMARY KEY, body text)`;
}, 180_000);

afterAll(async () => {
  await opened.close();
  folder.remove();
});

const ids = async () => (await opened.database.$queryRaw<any[]>`SELECT id FROM notes ORDER BY id`).map(({ id }) => id);

test('starts over after a first initialisation that was cut short', () => {
  expect(existsSync(join(folder.path, 'database.draft'))).toBe(false);
});

test('keeps answers with their queries through errors, rollbacks and concurrent use', async () => {
  const { database } = opened;
  const settled = await Promise.allSettled(
    [1, 1, 2, 3, 4].map((id) =>
      id < 3
        ? database.$executeRaw`INSERT INTO notes VALUES (${id}, '')`
        : database.$transaction(async (tx) => {
            await tx.$executeRaw`INSERT INTO notes VALUES (${id}, '')`;
            await tx.$queryRaw`SELECT 1 / (${id}::int - 3)`;
          }),
    ),
  );
  expect(settled.filter(({ status }) => status === 'rejected')).toHaveLength(2);
  expect(await ids()).toEqual([1, 2, 4]);
});

test('carries a value of many megabytes', async () => {
  const body = 'é🙂'.repeat(2_000_000);
  await opened.database.$executeRaw`UPDATE notes SET body = ${body} WHERE id = 1`;
  const [row] = await opened.database.$queryRaw<any[]>`SELECT body FROM notes WHERE id = 1`;
  expect(row.body === body).toBe(true);
});

test('checkpoints once the write-ahead log has grown', async () => {
  const { database } = opened;
  const redo = () => database.$queryRaw`SELECT redo_lsn::text FROM pg_control_checkpoint()`;
  const before = await redo();
  await checkpointIfDue(database);
  expect(await redo()).toEqual(before);
  await checkpointIfDue(database, 1000);
  expect(await redo()).not.toEqual(before);
});

test('analyses a table that has grown, and vacuums it only once rows are dead', async () => {
  const { database } = opened;
  const upkeep = async () => {
    await vacuumTables(database);
    return database.$queryRaw`SELECT vacuum_count::int, analyze_count::int FROM pg_stat_user_tables WHERE relname = 'notes'`;
  };
  await database.$executeRaw`INSERT INTO notes SELECT generate_series(100, 600)`;
  expect(await upkeep()).toEqual([{ vacuum_count: 0, analyze_count: 1 }]);
  await database.$executeRaw`DELETE FROM notes WHERE id >= 100`;
  expect(await upkeep()).toEqual([{ vacuum_count: 1, analyze_count: 2 }]);
});

test('runs in UTC, and keeps its rows over a restart', async () => {
  await opened.close();
  opened = await open();
  expect(await ids()).toEqual([1, 2, 4]);
  expect(await opened.database.$queryRaw`SELECT current_setting('timezone') AS zone`).toEqual([{ zone: 'UTC' }]);
});

test('syncs its log at each commit', async () => {
  const { database } = opened;
  const syncs = async () => {
    await database.$executeRaw`SELECT pg_stat_force_next_flush()`;
    return (await database.$queryRaw<any[]>`SELECT sum(fsyncs)::int AS n FROM pg_stat_io WHERE object = 'wal'`)[0].n;
  };
  const before = await syncs();
  for (const id of [10, 11, 12]) await database.$executeRaw`INSERT INTO notes VALUES (${id}, '')`;
  expect((await syncs()) - before).toBeGreaterThanOrEqual(3);
});
