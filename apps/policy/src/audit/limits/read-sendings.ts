import { openEvent, type StoredEvent } from '@toolgate/audit-chain';
import { Prisma, type Transaction } from '../../platform/database/database';
import { PAGE_BYTES, readHead, readLinks } from '../log/read-chain';

const PAGE_EVENTS = 1000;
/** An event has the time at which its transaction began, so the chain is in the order of time only to within this. */
const DISORDER_MS = 120_000;

export interface Sendings {
  events: StoredEvent[];
  /** The last event of the chain that this page covers. */
  through: number;
}

/**
 * The intents after the event `after`, and the outcomes of calls that never left, up to where the chain ends now. With
 * `beforeRevision`, only intents that were decided under an earlier policy.
 */
export async function* readSendings(
  sql: Transaction,
  tenant: string,
  after: number,
  beforeRevision: number | null = null,
): AsyncGenerator<Sendings> {
  // A header is canonical JSON, in whose strings a quote is always escaped. Postgres cannot parse one with a NUL.
  const wanted = Prisma.sql`CASE WHEN header LIKE '%"nonce":"%'
    THEN split_part(split_part(header, '"policy_revision":', 2), ',', 1)::float8 < ${beforeRevision ?? Number.MAX_SAFE_INTEGER}::float8
    ELSE header LIKE '%"outcome":"not_run"%' OR header LIKE '%"not_sent"%' END`;
  const { seq: head } = await readHead(sql, tenant);
  for (let through = after; through < head;) {
    const end = Math.min(through + PAGE_EVENTS, head);
    const events = (await readLinks(sql, tenant, through, end, wanted)).map(openEvent);
    // A large page may have been cut short. `size` counts characters, which take up to three bytes.
    const isCut = events.reduce((sum, { size }) => sum + size, 0) * 3 >= PAGE_BYTES;
    through = isCut ? (events.at(-1) as StoredEvent).seq : end;
    yield { events, through };
  }
}

/** A place in the chain after which are all the events that were stored from `time` on, and few others. */
export async function placeBefore(sql: Transaction, tenant: string, time: number): Promise<number> {
  let [low, high] = [0, (await readHead(sql, tenant)).seq];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    const event = await sql.auditEvent.findUnique({
      where: { tenant_seq: { tenant, seq: middle } },
      select: { stored_at: true },
    });
    if (event && event.stored_at.getTime() < time - DISORDER_MS) low = middle;
    else high = middle - 1;
  }
  return low;
}
