import type { Socket } from 'node:net';
import { SettingsError } from '@toolgate/contracts';
import type { Logger } from '@toolgate/telemetry';
import pg from 'pg';
import type { Settings } from '../core/settings';
import { Database, type DatabaseOptions } from './database';
import { EmbeddedPostgres } from './embedded-postgres';
import { migrate, shippedMigrations } from './migrate';
import { checkpointIfDue, vacuumTables } from './upkeep';

const CHECKPOINT_CHECK_MS = 5000;
const VACUUM_EVERY_MS = 10 * 60_000;

/** How long work may queue for the embedded database's one connection. */
const EMBEDDED_WAIT_MS = 30_000;

export interface OpenDatabase {
  database: Database;
  close: () => Promise<void>;
}

/** Postgres at DATABASE_URL, or else the embedded one in `dataDir`, with every migration applied. */
export function openDatabase(settings: Settings, dataDir: string | undefined, logger: Logger): Promise<OpenDatabase> {
  if (settings.DATABASE_URL) return openServer(settings);
  if (!dataDir) throw new SettingsError('DATABASE_URL: is required');
  return openEmbedded(dataDir, logger);
}

async function openServer(settings: Settings): Promise<OpenDatabase> {
  const timeoutMs = Math.ceil(settings.TOOLGATE_DATABASE_TIMEOUT_SECONDS * 1000);
  const server = { connectionString: settings.DATABASE_URL, connectionTimeoutMillis: timeoutMs, keepAlive: true };
  await migrateOver(server);

  const pool = new pg.Pool({
    ...server,
    max: settings.TOOLGATE_DATABASE_CONNECTIONS,
    options: '-c timezone=UTC',
    statement_timeout: timeoutMs,
    // A replica that is paused inside a transaction must not keep its locks.
    idle_in_transaction_session_timeout: timeoutMs,
  });
  // A silent server's connection is destroyed. `query_timeout` would put it back in the pool, inside its transaction.
  const socketOf = (client: pg.PoolClient): Socket => (client as unknown as pg.Client).connection.stream as Socket;
  pool.on('connect', (client) => {
    client.on('error', () => {});
    socketOf(client).on('timeout', () => socketOf(client).destroy());
  });
  pool.on('acquire', (client) => socketOf(client).setTimeout(timeoutMs));
  pool.on('release', (_error, client) => socketOf(client).setTimeout(0));
  return overPool(pool, { maxWait: timeoutMs, prepares: false });
}

async function openEmbedded(dataDir: string, logger: Logger): Promise<OpenDatabase> {
  const postgres = await EmbeddedPostgres.start(dataDir);
  const server = { user: 'postgres', database: 'postgres', ssl: false, stream: () => postgres.connect() };
  await migrateOver(server).catch(async (error: unknown) => {
    await postgres.stop();
    throw error;
  });

  const pool = new pg.Pool({ ...server, max: 1, idleTimeoutMillis: 0, connectionTimeoutMillis: EMBEDDED_WAIT_MS });
  const { database, close } = overPool(pool, { maxWait: EMBEDDED_WAIT_MS, prepares: true });
  const every = (ms: number, task: (database: Database) => Promise<void>): NodeJS.Timeout =>
    setInterval(
      () => void task(database).catch((err: unknown) => logger.warn({ err }, 'database upkeep failed')),
      ms,
    ).unref();
  const timers = [every(CHECKPOINT_CHECK_MS, checkpointIfDue), every(VACUUM_EVERY_MS, vacuumTables)];
  return {
    database,
    async close() {
      timers.forEach(clearInterval);
      await close();
      await postgres.stop();
    },
  };
}

/** On a connection of its own, since a migration may outlast the time limit of a query. */
async function migrateOver(server: pg.ClientConfig): Promise<void> {
  const client = new pg.Client(server).on('error', () => {});
  try {
    await client.connect().catch(({ code = 'no answer' }: NodeJS.ErrnoException) => {
      throw new SettingsError(`DATABASE_URL: could not connect to Postgres (${code})`);
    });
    await migrate(client, shippedMigrations());
  } finally {
    await client.end();
  }
}

function overPool(pool: pg.Pool, options: DatabaseOptions): OpenDatabase {
  // The pool drops an idle connection that fails, and the next query opens another.
  pool.on('error', () => {});
  const database = new Database(pool, options);
  return {
    database,
    async close() {
      await database.$disconnect();
      await pool.end();
    },
  };
}
