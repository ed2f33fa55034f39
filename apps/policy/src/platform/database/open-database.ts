import { SettingsError } from '@toolgate/contracts';
import type { Logger } from '@toolgate/telemetry';
import pg from 'pg';
import type { Settings } from '../settings';
import { Database, type DatabaseOptions } from './database';
import { explainConnectError, readDatabaseUrl, type DatabaseUrl } from './database-url';
import { DiskSpace, probeFolder, probeServer } from './disk-space';
import { EmbeddedPostgres } from './embedded-postgres';
import { isDiskFull } from './is-outage';
import { migrate, shippedMigrations, type WantedSchema } from './migrate';
import { ServerPool } from './server-pool';
import { checkpointIfDue, vacuumTables } from './upkeep';

const CHECKPOINT_CHECK_MS = 5000;
const VACUUM_EVERY_MS = 10 * 60_000;

/** How long work may queue for the embedded database's one connection. */
const EMBEDDED_WAIT_MS = 30_000;

export interface OpenDatabase {
  database: Database;
  diskSpace: DiskSpace;
  close: () => Promise<void>;
}

/** Postgres at DATABASE_URL, or else the embedded one in `dataDir`, with every migration applied. */
export function openDatabase(settings: Settings, dataDir: string | undefined, logger: Logger): Promise<OpenDatabase> {
  if (settings.DATABASE_URL) return openServer(readDatabaseUrl(settings.DATABASE_URL), settings, logger);
  if (!dataDir) throw new SettingsError('DATABASE_URL: is required');
  return openEmbedded(dataDir, logger);
}

async function openServer(url: DatabaseUrl, settings: Settings, logger: Logger): Promise<OpenDatabase> {
  const { connectionString } = url;
  const timeoutMs = Math.ceil(settings.TOOLGATE_DATABASE_TIMEOUT_SECONDS * 1000);
  const server = { connectionString, connectionTimeoutMillis: timeoutMs, keepAlive: true };
  const schema = await migrateOver(server, logger, url);

  const connections = settings.TOOLGATE_DATABASE_CONNECTIONS;
  const pool = new ServerPool({ connectionString, schema, connections, timeoutMs });
  const diskSpace = new DiskSpace(() => probeServer(pool), logger);
  pool.on('connect', (client) => {
    (client as unknown as pg.Client).connection.on('errorMessage', (error) => {
      if (isDiskFull(error)) diskSpace.markFull();
    });
  });
  return overPool(pool, diskSpace, { maxWait: timeoutMs, schema });
}

async function openEmbedded(dataDir: string, logger: Logger): Promise<OpenDatabase> {
  const postgres = await EmbeddedPostgres.start(dataDir);
  const server = { user: 'postgres', database: 'postgres', ssl: false, stream: () => postgres.connect() };
  await migrateOver(server, logger).catch(async (error: unknown) => {
    await postgres.stop();
    throw error;
  });

  const pool = new pg.Pool({
    ...server,
    max: 1,
    pipeline: true,
    idleTimeoutMillis: 0,
    connectionTimeoutMillis: EMBEDDED_WAIT_MS,
  });
  pool.on('connect', (client) => client.on('error', () => {}));
  const diskSpace = new DiskSpace(() => probeFolder(dataDir).then(() => postgres.resume()), logger);
  postgres.onDiskFull = () => diskSpace.markFull();
  const { database, close } = overPool(pool, diskSpace, { maxWait: EMBEDDED_WAIT_MS });
  const every = (ms: number, task: (database: Database) => Promise<void>): NodeJS.Timeout =>
    setInterval(
      () => void task(database).catch((err: unknown) => logger.warn({ err }, 'database upkeep failed')),
      ms,
    ).unref();
  const timers = [every(CHECKPOINT_CHECK_MS, checkpointIfDue), every(VACUUM_EVERY_MS, vacuumTables)];
  return {
    database,
    diskSpace,
    async close() {
      timers.forEach(clearInterval);
      await close();
      await postgres.stop();
    },
  };
}

/** On a connection of its own, since a migration may outlast the time limit of a query. Gives the tables' schema. */
async function migrateOver(server: pg.ClientConfig, logger: Logger, wanted?: WantedSchema): Promise<string> {
  let client: pg.Client | undefined;
  try {
    try {
      client = new pg.Client(server).on('error', () => {});
      await client.connect();
      await warnIfUnsynced(client, server.connectionTimeoutMillis, logger);
    } catch (error) {
      throw explainConnectError(error as Error);
    }
    return await migrate(client, shippedMigrations(), wanted);
  } finally {
    await client?.end();
  }
}

/** This first statement has a time limit, since a pooler accepts a client even while Postgres is down. */
async function warnIfUnsynced(client: pg.Client, timeoutMs: number | undefined, logger: Logger): Promise<void> {
  const show = { text: 'SHOW fsync', query_timeout: timeoutMs };
  const { rows } = await client.query<{ fsync: string }>(show);
  if (rows[0]?.fsync !== 'off') return;
  logger.warn(
    'Postgres runs with fsync=off, which only its operator can change. ' +
      'A power cut can lose recorded calls and spent approvals, or damage the database.',
  );
}

function overPool(pool: pg.Pool, diskSpace: DiskSpace, options: DatabaseOptions): OpenDatabase {
  // The pool drops an idle connection that fails, and the next query opens another.
  pool.on('error', () => {});
  const database = new Database(pool, options);
  return {
    database,
    diskSpace,
    async close() {
      await diskSpace.close();
      await database.$disconnect();
      await pool.end();
    },
  };
}
