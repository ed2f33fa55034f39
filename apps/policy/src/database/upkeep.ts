import type { Database } from './database';

/** About what a restart after a crash has to replay, and what the write-ahead log takes on disk. */
const CHECKPOINT_BYTES = 256 * 2 ** 20;

/** PGlite has no checkpointer, so without this its write-ahead log would grow until the process ends. */
export async function checkpointIfDue(database: Database, afterBytes = CHECKPOINT_BYTES): Promise<void> {
  const [{ bytes }] = await database.$queryRaw<[{ bytes: number }]>`
    SELECT (pg_current_wal_insert_lsn() - redo_lsn)::float8 AS bytes FROM pg_control_checkpoint()`;
  if (bytes > afterBytes) await database.$executeRaw`CHECKPOINT`;
}

/** Nor has it autovacuum. Other work gets the one connection between two tables. */
export async function vacuumTables(database: Database): Promise<void> {
  const tables = await database.$queryRaw<{ name: string }[]>`
    SELECT quote_ident(tablename) AS name FROM pg_tables WHERE schemaname = 'public'`;
  for (const { name } of tables) await database.$executeRawUnsafe(`VACUUM (ANALYZE) ${name}`);
}
