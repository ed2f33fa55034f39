import type { Socket } from 'node:net';
import { SettingsError } from '@toolgate/contracts';
import type { Logger } from '@toolgate/telemetry';
import pg from 'pg';
import type { Settings } from '../settings';
import { Database, type DatabaseOptions } from './database';
import { DiskSpace, probeFolder, probeServer } from './disk-space';
import { EmbeddedPostgres } from './embedded-postgres';
import { isDiskFull } from './is-outage';
import { migrate, shippedMigrations } from './migrate';
import { checkpointIfDue, vacuumTables } from './upkeep';

const CHECKPOINT_CHECK_MS = 5000;
const VACUUM_EVERY_MS = 10 * 60_000;

/** How long work may queue for the embedded database's one connection. */
const EMBEDDED_WAIT_MS = 30_000;

/** A commit is acknowledged only from the disk. A server's stricter setting, such as `remote_apply`, is kept. */
const COMMIT_DURABLY = `SELECT set_config('synchronous_commit',
  coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on'), false)`;

export interface OpenDatabase {
  database: Database;
  diskSpace: DiskSpace;
  close: () => Promise<void>;
}

/** Postgres at DATABASE_URL, or else the embedded one in `dataDir`, with every migration applied. */
export function openDatabase(settings: Settings, dataDir: string | undefined, logger: Logger): Promise<OpenDatabase> {
  if (settings.DATABASE_URL) return openServer(settings, logger);
  if (!dataDir) throw new SettingsError('DATABASE_URL: is required');
  return openEmbedded(dataDir, logger);
}

async function openServer(settings: Settings, logger: Logger): Promise<OpenDatabase> {
  const timeoutMs = Math.ceil(settings.TOOLGATE_DATABASE_TIMEOUT_SECONDS * 1000);
  const server = { connectionString: settings.DATABASE_URL, connectionTimeoutMillis: timeoutMs, keepAlive: true };
  await migrateOver(server, logger);

  const pool = new pg.Pool({
    ...server,
    max: settings.TOOLGATE_DATABASE_CONNECTIONS,
    options: '-c timezone=UTC',
    statement_timeout: timeoutMs,
    // A replica that is paused inside a transaction must not keep its locks.
    idle_in_transaction_session_timeout: timeoutMs,
    // oxlint-disable-next-line typescript/no-misused-promises -- The pool awaits it, though its types say not.
    onConnect: (client) =>
      client.on('error', () => {}).query({ text: COMMIT_DURABLY, query_timeout: timeoutMs } as pg.QueryConfig),
  });
  const diskSpace = new DiskSpace(() => probeServer(pool), logger);
  // Destroy the connection when the server stops answering. `query_timeout` would return it to the pool with its
  // transaction still open.
  const socketOf = (client: pg.PoolClient): Socket => (client as unknown as pg.Client).connection.stream as Socket;
  pool.on('connect', (client) => {
    (client as unknown as pg.Client).connection.on('errorMessage', (error) => {
      if (isDiskFull(error)) diskSpace.markFull();
    });
    socketOf(client).on('timeout', () => socketOf(client).destroy());
  });
  pool.on('acquire', (client) => socketOf(client).setTimeout(timeoutMs));
  pool.on('release', (_error, client) => socketOf(client).setTimeout(0));
  return overPool(pool, diskSpace, { maxWait: timeoutMs, prepares: false });
}

async function openEmbedded(dataDir: string, logger: Logger): Promise<OpenDatabase> {
  const postgres = await EmbeddedPostgres.start(dataDir);
  const server = { user: 'postgres', database: 'postgres', ssl: false, stream: () => postgres.connect() };
  await migrateOver(server, logger).catch(async (error: unknown) => {
    await postgres.stop();
    throw error;
  });

  const pool = new pg.Pool({ ...server, max: 1, idleTimeoutMillis: 0, connectionTimeoutMillis: EMBEDDED_WAIT_MS });
  pool.on('connect', (client) => client.on('error', () => {}));
  const diskSpace = new DiskSpace(() => probeFolder(dataDir).then(() => postgres.resume()), logger);
  postgres.onDiskFull = () => diskSpace.markFull();
  const { database, close } = overPool(pool, diskSpace, { maxWait: EMBEDDED_WAIT_MS, prepares: true });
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

/** On a connection of its own, since a migration may outlast the time limit of a query. */
async function migrateOver(server: pg.ClientConfig, logger: Logger): Promise<void> {
  const client = new pg.Client(server).on('error', () => {});
  try {
    await client.connect().catch(({ code = 'no answer' }: NodeJS.ErrnoException) => {
      throw new SettingsError(`DATABASE_URL: could not connect to Postgres (${code})`);
    });
    await client.query(COMMIT_DURABLY);
    await warnIfUnsynced(client, logger);
    await migrate(client, shippedMigrations());
  } finally {
    await client.end();
  }
}

async function warnIfUnsynced(client: pg.Client, logger: Logger): Promise<void> {
  const { rows } = await client.query<{ fsync: string }>('SHOW fsync');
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
