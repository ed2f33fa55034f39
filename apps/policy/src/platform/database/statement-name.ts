import { hash } from 'node:crypto';
import { Prisma } from '../../generated/client';

const MARK = '/* prepared */';

/** Begins a statement that runs so often that parsing and planning it would be half its cost. Its text must not vary. */
export const PREPARED = Prisma.raw(MARK);

/** What Prisma writes for a model's method, with a value in it. Only it names a table with its schema. */
const OF_MODEL = /^(?=.*"\.")(?=.*\$1)/;
/** A list of values makes another text for each length. */
const WITH_LIST = /IN \(\$\d+,|\), ?\(\$/;
/** Each takes memory in every session that has run it. */
const MAX_OF_MODELS = 200;

/** An empty name leaves a statement unprepared. */
export function statementName(sql: string): string {
  return sql.startsWith(MARK) ? hash('sha1', sql) : '';
}

/** `statementName` for one database's Prisma client. It also names the first statements that models write. */
export function prismaStatementNames(): (statement: { sql: string }) => string {
  const ofModels = new Set<string>();
  return ({ sql }) => {
    if (ofModels.size < MAX_OF_MODELS && OF_MODEL.test(sql) && !WITH_LIST.test(sql)) ofModels.add(sql);
    return ofModels.has(sql) ? hash('sha1', sql) : statementName(sql);
  };
}
