import type { SecretBox } from '../secrets/secret-box';
import type { Database } from './database';

/** Every row of every table, as text. */
export async function dumpTables(database: Database): Promise<string> {
  const tables = await database.$queryRaw<any[]>`SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'`;
  const selects = tables.map(({ tablename }) => `SELECT t::text AS line FROM "${tablename}" t`);
  const rows = await database.$queryRawUnsafe<any[]>(selects.join(' UNION ALL '));
  return rows.map(({ line }) => line).join('\n');
}

/** Every row of every table that is not another tenant's, with what is sealed in it opened. */
export async function dumpOpened(database: Database, box: SecretBox, tenant: string) {
  const tables = await database.$queryRaw<any[]>`
    SELECT table_name::text AS name, array_agg(column_name::text) AS columns FROM information_schema.columns
    WHERE table_schema = 'public' GROUP BY table_name`;
  const selects = tables.map(({ name, columns }) => {
    const ofRun = columns.includes('run_id') ? 'run_id NOT IN (SELECT id FROM runs WHERE tenant <> $1)' : 'true';
    const where = columns.includes('tenant') ? 'tenant = $1' : ofRun;
    return `SELECT '${name}' AS table, to_json(t)::text AS line FROM "${name}" t WHERE ${where}`;
  });
  const rows = await database.$queryRawUnsafe<{ table: string; line: string }[]>(selects.join(' UNION ALL '), tenant);
  return rows.map(({ table, line }) => {
    const row = JSON.parse(line);
    const sealed = box.columns.filter((each) => each.table === table && row[each.column] !== null);
    return { table, line: line + sealed.map(({ column, context }) => box.open(row[column], context(row))).join() };
  });
}
