import { hash } from 'node:crypto';

/** Begins a statement that runs so often that parsing and planning it would be half its cost. */
export const PREPARED = '/* prepared */';

/** For the adapter's `statementNameGenerator`. An empty name leaves a statement unprepared. */
export function statementName({ sql }: { sql: string }): string {
  return sql.startsWith(PREPARED) ? hash('sha1', sql) : '';
}
