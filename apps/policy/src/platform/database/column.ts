import { Prisma } from './database';

/**
 * Many values as one parameter, for `unnest`. This is far cheaper to write and to parse than an array literal or JSON.
 * No value may hold a line break, and an empty one reads as NULL.
 * The subquery hides the values from the planner, so that a prepared statement keeps its plan.
 */
export function column(
  type: 'text' | 'uuid' | 'bigint' | 'float8' | 'bool',
  values: readonly (string | number | boolean | null | undefined)[],
): Prisma.Sql {
  return Prisma.sql`(SELECT string_to_array(${values.join('\n')}, chr(10), '')::${Prisma.raw(type)}[])`;
}
