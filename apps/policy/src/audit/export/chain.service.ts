import { Injectable } from '@nestjs/common';
import { exportLine, signCheckpoint, type ChainLink, type StoredEvent } from '@toolgate/audit-chain';
import type { Checkpoint, ExportQuery, Page, PageQuery } from '@toolgate/contracts';
import { column } from '../../platform/database/column';
import { Database, Prisma } from '../../platform/database/database';
import { cursorPosition, toPage } from '../../platform/http/paging';
import { SigningKeys } from '../../platform/secrets/signing-keys';
import { Projector } from '../calls/projector';
import { readEvents, readHead, readLinks } from '../log/read-chain';
import { CSV_HEADER, csvRows } from './csv-rows';
import { maskLoggedUrls } from './mask-logged-urls';
import { selectEvents } from './select-events';

const EXPORT_PAGE = 500;

/** Reads a tenant's chain as events. */
@Injectable()
export class ChainService {
  constructor(
    private readonly database: Database,
    private readonly projector: Projector,
    private readonly keys: SigningKeys,
  ) {}

  async checkpoint(tenant: string): Promise<Checkpoint> {
    const head = await readHead(this.database, tenant);
    return signCheckpoint({ tenant, ...head, time: new Date().toISOString() }, await this.keys.checkpointKey());
  }

  /** Newest first. */
  async list(tenant: string, type: 'change' | 'quarantine', query: PageQuery): Promise<Page<StoredEvent>> {
    const before = cursorPosition(query, /^\d{1,15}$/);
    await this.projector.catchUp(tenant);
    const entries = await this.database.auditEntry.findMany({
      where: { tenant, type, seq: before ? { lt: Number(before) } : undefined },
      orderBy: { seq: 'desc' },
      take: query.limit + 1,
    });
    const seqs = entries.map(({ seq }) => Number(seq));
    const page = toPage(seqs, query, String, Number);
    return { ...page, data: [...(await readEvents(this.database, tenant, page.data)).values()].map(maskLoggedUrls) };
  }

  /** The chain so far, oldest first. Each chunk is read only when it is asked for, and no transaction spans two. */
  async export(tenant: string, { format, after = '0', ...filter }: ExportQuery): Promise<AsyncIterable<string>> {
    const start = Number(after);
    if (Object.keys(filter).length === 0) {
      return chunks(format, this.range(tenant, start, (await readHead(this.database, tenant)).seq));
    }
    await this.projector.catchUp(tenant);
    return chunks(format, this.selected(tenant, await selectEvents(this.database, tenant, filter, start)));
  }

  private async *selected(tenant: string, seqs: readonly number[]): AsyncIterable<ChainLink[]> {
    for (let at = 0; at < seqs.length;) {
      const page = seqs.slice(at, at + EXPORT_PAGE);
      const [first, last] = [page[0], page.at(-1)] as [number, number];
      const wanted = Prisma.sql`e.seq = ANY (${column('bigint', page)}::bigint[])`;
      const links = await readLinks(this.database, tenant, first - 1, last, wanted);
      yield links;
      at += page.lastIndexOf(links.at(-1)?.seq ?? last) + 1;
    }
  }

  private async *range(tenant: string, after: number, end: number): AsyncIterable<ChainLink[]> {
    let sawErased = false;
    for (let at = after; at < end;) {
      const through = Math.min(at + EXPORT_PAGE, end);
      const links = await readLinks(this.database, tenant, at, through);
      yield links;
      at = links.at(-1)?.seq ?? through;
      sawErased ||= links.some(({ payload, header }) => payload === null && !header.includes('"payload_digest":null'));
      if (at < end || !sawErased) continue;

      // Retention may have run since the export began, and the export verifies only with that erasure event in it.
      sawErased = false;
      end = (await readHead(this.database, tenant)).seq;
    }
  }
}

async function* chunks(format: ExportQuery['format'], pages: AsyncIterable<ChainLink[]>): AsyncIterable<string> {
  if (format === 'csv') yield CSV_HEADER;
  for await (const links of pages) yield format === 'csv' ? csvRows(links) : links.map(exportLine).join('');
}
