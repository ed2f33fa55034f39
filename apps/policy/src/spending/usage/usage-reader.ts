import { Injectable } from '@nestjs/common';
import {
  invalidField,
  MAX_USAGE_ROWS,
  NANOS_PER_USD,
  type RunRound,
  type UsageQuery,
  type UsageRow,
} from '@toolgate/contracts';
import { Database, Prisma } from '../../platform/database/database';
import { lookupId } from '../../platform/database/lookup-id';
import { TOKEN_COLUMNS } from './add-usage';

/** The figures of a row of usage, in order. */
export const FIGURES = ['requests', ...TOKEN_COLUMNS, 'cost_usd', 'estimated_requests', 'unpriced_requests'];

const SUMS = FIGURES.map((name) =>
  name === 'cost_usd'
    ? `coalesce(sum(cost), 0) / ${NANOS_PER_USD} AS cost_usd`
    : `coalesce(sum(${name}), 0)::float8 AS ${name}`,
);
const GROUPS = {
  day: `to_char(day, 'YYYY-MM-DD') AS day`,
  key: 'key',
  user: `nullif("user", '') AS "user"`,
  provider: 'provider',
  model: 'model',
};
const FILTERS = ['key', 'user', 'provider', 'model'] as const;

@Injectable()
export class UsageReader {
  constructor(private readonly database: Database) {}

  /** Oldest day first, and then the most costly. Without groups there is one row. */
  async rows(tenant: string, query: UsageQuery): Promise<UsageRow[]> {
    const { group_by: groups = [], from, to, limit } = query;
    const conditions = [
      Prisma.sql`tenant = ${tenant}`,
      ...(from ? [Prisma.sql`day >= ${from}::date`] : []),
      ...(to ? [Prisma.sql`day <= ${to}::date`] : []),
      ...FILTERS.flatMap((name) =>
        query[name] === undefined ? [] : Prisma.sql`"${Prisma.raw(name)}" = ${query[name]}`,
      ),
    ];
    const places = groups.map((_, index) => index + 1);
    const order = [
      ...(groups.includes('day') ? ['day'] : []),
      'cost_usd DESC',
      'sum(input_tokens + output_tokens) DESC',
      ...places,
    ];
    const rows = await this.database.$queryRaw<UsageRow[]>`
      SELECT ${Prisma.raw([...groups.map((group) => GROUPS[group]), ...SUMS].join())} FROM usage
      WHERE ${Prisma.join(conditions, ' AND ')} GROUP BY ${Prisma.raw(places.join() || '()')}
      ORDER BY ${Prisma.raw(order.join())} LIMIT ${limit ?? MAX_USAGE_ROWS + 1}`;
    if (rows.length <= MAX_USAGE_ROWS) return rows;
    throw invalidField('group_by', `gives more than ${MAX_USAGE_ROWS} rows; take fewer groups or days, or set 'limit'`);
  }

  /** Oldest first. */
  async rounds(tenant: string, runId: string): Promise<RunRound[]> {
    const rows = await this.database.runRound.findMany({
      where: { tenant, run_id: lookupId(runId) },
      orderBy: [{ time: 'asc' }, { seq: 'asc' }],
      omit: { tenant: true, run_id: true, seq: true },
    });
    return rows.map(({ time, cost, ...round }) => ({
      time: time.toISOString(),
      ...round,
      cost_usd: cost === null ? null : cost / NANOS_PER_USD,
    }));
  }
}
