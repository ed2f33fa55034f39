import { hash } from 'node:crypto';
import { Prisma } from '../../generated/client';

const MARK = '/* prepared */';

/** Begins a statement that runs so often that parsing and planning it would be half its cost. Its text must not vary. */
export const PREPARED = Prisma.raw(MARK);

/** An empty name leaves a statement unprepared. */
export function statementName({ sql }: { sql: string }): string {
  return sql.startsWith(MARK) ? hash('sha1', sql) : '';
}
