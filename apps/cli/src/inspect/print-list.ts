import type { Page } from '@toolgate/contracts';
import { connect, type RemoteOptions } from '../remote/connect';
import { table, type Columns } from '../terminal/layout';
import { printJson, printLines } from '../terminal/print';
import { printable } from '../terminal/printable';

export interface ListOptions extends RemoteOptions {
  limit?: number;
  cursor?: string;
}

interface Listing<Row> {
  /** The list's path within the tenant, or from `/admin/v1` if it starts with a slash. */
  route: string;
  filters: Record<string, string | undefined>;
  columns: Columns<Row>;
  whenEmpty: string;
}

export const DEFAULT_LIMIT = 50;
/** The largest `limit` that the admin API takes. */
export const MAX_PAGE = 1000;

/** Prints up to `limit` rows, however many pages they take. Remarks go to standard error. */
export async function printList<Row>(listing: Listing<Row>, options: ListOptions): Promise<void> {
  const { admin, path } = await connect(options);
  const { limit = DEFAULT_LIMIT } = options;
  const route = listing.route.startsWith('/') ? listing.route : `${path}/${listing.route}`;
  const data: Row[] = [];
  let cursor = options.cursor;
  do {
    const fields = { ...listing.filters, cursor, limit: String(Math.min(limit - data.length, MAX_PAGE)) };
    const query = new URLSearchParams();
    for (const [name, value] of Object.entries(fields)) if (value !== undefined) query.set(name, value);
    const page = await admin.send<Page<Row>>('GET', `${route}?${query.toString()}`);
    data.push(...page.data);
    cursor = page.next_cursor ?? undefined;
  } while (cursor !== undefined && data.length < limit);

  if (options.json) return printJson({ data, next_cursor: cursor ?? null });
  if (data.length === 0) return console.error(listing.whenEmpty);
  printLines(table(data, listing.columns));
  if (cursor) console.error(printable(`There are more: raise --limit, or add --cursor ${cursor}`));
}
