import type { Database } from '../database/database';
import type { SealedColumn, SecretBox } from './secret-box';

/** Small, since one journal entry can be tens of megabytes. */
const BATCH_ROWS = 20;

/** Re-encrypts every registered column under the newest key and counts the values. Safe beside live replicas. */
export async function reseal(database: Database, box: SecretBox): Promise<number> {
  let count = 0;
  // The installation's key check registered first and goes last, so the old key is demanded until all else is done.
  for (const column of box.columns.toReversed()) count += await resealColumn(database, box, column);
  return count;
}

async function resealColumn(database: Database, box: SecretBox, sealed: SealedColumn): Promise<number> {
  const { table, column, key, reads = [] } = sealed;
  const selected = [...key, ...reads, column].map((name) => `"${name}"::text`).join();
  const keyColumns = key.map((name) => `"${table}"."${name}"`).join();
  const keyValues = key.map((_name, index) => `$${index + 2}`).join();
  let count = 0;
  let last: unknown[] = [];
  for (;;) {
    const rows = await database.$queryRawUnsafe<Record<string, string>[]>(
      `SELECT ${selected} FROM "${table}" WHERE NOT starts_with("${column}", $1)
       ${last.length > 0 ? `AND (${keyColumns}) > (${keyValues})` : ''} ORDER BY ${keyColumns} LIMIT ${BATCH_ROWS}`,
      box.prefix,
      ...last,
    );
    for (const row of rows) {
      const [stored, context] = [row[column] as string, sealed.context(row)];
      last = key.map((name) => row[name]);
      count += await database.$executeRawUnsafe(
        `UPDATE "${table}" SET "${column}" = $1 WHERE (${keyColumns}) = (${keyValues}) AND "${column}" = $${key.length + 2}`,
        box.seal(box.open(stored, context), context),
        ...last,
        stored,
      );
    }
    if (rows.length < BATCH_ROWS) return count;
  }
}
