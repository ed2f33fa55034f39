import { Prisma } from './database';

/**
 * The one clock that all replicas share. Unlike `now()` it moves while a statement waits for a lock.
 * It is cut to what a column holds, so a stored time is never rounded into the future.
 */
export const NOW = Prisma.sql`date_trunc('milliseconds', clock_timestamp())`;

/** Compare an indexed column with this: Postgres cannot use an index with `NOW`. */
export const STATEMENT_START = Prisma.sql`statement_timestamp()`;

export function inSeconds(seconds: number): Prisma.Sql {
  return Prisma.sql`(${NOW} + make_interval(secs => ${seconds}::float8))`;
}
