import type { Database } from './database';

/** About what a restart after a crash has to replay, and what the write-ahead log takes on disk. */
const CHECKPOINT_BYTES = 256 * 2 ** 20;

/** PGlite has no checkpointer, so without this its write-ahead log would grow until the process ends. */
export async function checkpointIfDue(database: Database, afterBytes = CHECKPOINT_BYTES): Promise<void> {
  const [{ bytes }] = await database.$queryRaw<[{ bytes: number }]>`
    SELECT (pg_current_wal_insert_lsn() - redo_lsn)::float8 AS bytes FROM pg_control_checkpoint()`;
  if (bytes > afterBytes) await database.$executeRaw`CHECKPOINT`;
}

/**
 * PGlite has no autovacuum, so this applies autovacuum's default thresholds. A vacuum holds the one connection, for
 * seconds on a large table, so a table that only grows, such as the audit log, is left until its rows must be frozen.
 */
export async function vacuumTables(database: Database): Promise<void> {
  await database.$executeRaw`SELECT pg_stat_force_next_flush()`;
  const tables = await database.$queryRaw<{ name: string; dirty: boolean; changed: boolean }[]>`
    SELECT c.oid::regclass::text AS name, n_dead_tup > 50 + 0.2 * reltuples OR age(relfrozenxid) > 2e8 AS dirty,
      n_mod_since_analyze > 50 + 0.1 * reltuples AS changed
    FROM pg_stat_all_tables s JOIN pg_class c ON c.oid = s.relid WHERE relkind = 'r'`;
  for (const { name, dirty, changed } of tables) {
    if (dirty) await database.$executeRawUnsafe(`VACUUM ${name}`);
    if (changed) await database.$executeRawUnsafe(`ANALYZE ${name}`);
  }
}
