import { openEvent, type StoredEvent } from '@toolgate/audit-chain';
import { column } from '../../platform/database/column';
import { Prisma, type Transaction } from '../../platform/database/database';
import { readLinks } from '../log/read-chain';

const PAGE_EVENTS = 500;

/** The projected events of one type, oldest first, a page at a time. With `kinds`, only the changes of those kinds. */
export async function* readEntries(
  sql: Transaction,
  tenant: string,
  type: 'change' | 'quarantine',
  kinds?: readonly string[],
): AsyncGenerator<StoredEvent[]> {
  const patterns = kinds?.map((kind) => `%"kind":"${kind}"%`) ?? ['%'];
  for (let after = 0; ;) {
    const entries = await sql.auditEntry.findMany({
      where: { tenant, type, seq: { gt: after } },
      orderBy: { seq: 'asc' },
      take: PAGE_EVENTS,
    });
    const seqs = entries.map(({ seq }) => Number(seq));
    const through = seqs.at(-1);
    if (through === undefined) return;
    const wanted = Prisma.sql`e.seq = ANY (${column('bigint', seqs)}::bigint[]) AND header LIKE ANY (${patterns}::text[])`;
    const events = (await readLinks(sql, tenant, after, through, wanted)).map(openEvent);
    // A large page is cut short, so the next begins after the last event that was read.
    after = events.at(-1)?.seq ?? through;
    yield events.filter((event) => event.type !== 'change' || !kinds || kinds.includes(event.kind));
  }
}
