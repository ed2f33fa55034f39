import type { CallFilter } from '@toolgate/contracts';
import type { Database } from '../../platform/database/database';
import { hasArgument } from '../calls/call-terms';
import { findCalls, type CallRow } from '../calls/find-calls';
import { foldCall } from '../calls/fold-call';
import { readEvents } from '../log/read-chain';

const CALLS_PER_QUERY = 5000;
const ENTRIES_PER_QUERY = 100;

/**
 * The numbers above `after`, in order, of all events of the calls that match. A filter that is only a period also
 * selects that period's events which belong to no call. The projections must be up to date.
 */
export async function selectEvents(
  database: Database,
  tenant: string,
  filter: CallFilter,
  after: number,
): Promise<number[]> {
  const seqs = await callEvents(database, tenant, filter);
  const onlyPeriod = Object.keys(filter).every((field) => field === 'from' || field === 'to');
  const others = onlyPeriod ? await otherEvents(database, tenant, filter, after) : [];
  return [...seqs.filter((seq) => seq > after), ...others].sort((a, b) => a - b);
}

async function callEvents(database: Database, tenant: string, filter: CallFilter): Promise<number[]> {
  const matches = async ({ unindexed, seqs }: CallRow): Promise<boolean> => {
    if (filter.argument === undefined || !unindexed) return true;
    const call = foldCall([...(await readEvents(database, tenant, seqs)).values()]);
    return Boolean(call && hasArgument(call, filter.argument));
  };
  const found: number[] = [];
  let rows: CallRow[] = [];
  do {
    const position = rows.at(-1);
    rows = await database.$transaction((tx) => findCalls(tx, tenant, filter, position, CALLS_PER_QUERY));
    for (const row of rows) if (await matches(row)) found.push(...row.seqs);
  } while (rows.length === CALLS_PER_QUERY);
  return found;
}

async function otherEvents(database: Database, tenant: string, period: CallFilter, after: number): Promise<number[]> {
  const from = period.from ? Date.parse(period.from) : -Infinity;
  const to = period.to ? Date.parse(period.to) : Infinity;
  const entries = await database.auditEntry.findMany({ where: { tenant, seq: { gt: after } }, select: { seq: true } });
  const found: number[] = [];
  for (let at = 0; at < entries.length; at += ENTRIES_PER_QUERY) {
    const seqs = entries.slice(at, at + ENTRIES_PER_QUERY).map(({ seq }) => Number(seq));
    for (const { seq, time } of (await readEvents(database, tenant, seqs)).values()) {
      if (Date.parse(time) >= from && Date.parse(time) <= to) found.push(seq);
    }
  }
  return found;
}
