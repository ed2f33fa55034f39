import type { Database } from './database';

/** Every row of every table, as text. */
export async function dumpTables(database: Database): Promise<string> {
  const tables = await database.$queryRaw<any[]>`SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'`;
  const selects = tables.map(({ tablename }) => `SELECT t::text AS line FROM "${tablename}" t`);
  const rows = await database.$queryRawUnsafe<any[]>(selects.join(' UNION ALL '));
  return rows.map(({ line }) => line).join('\n');
}
