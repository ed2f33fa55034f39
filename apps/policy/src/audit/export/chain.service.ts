import { Injectable } from '@nestjs/common';
import { exportLine, signCheckpoint, type StoredEvent } from '@toolgate/audit-chain';
import type { Checkpoint, ExportQuery, Page, PageQuery } from '@toolgate/contracts';
import { Database } from '../../platform/database/database';
import { cursorPosition, toPage } from '../../platform/http/paging';
import { SigningKeys } from '../../platform/secrets/signing-keys';
import { Projector } from '../calls/projector';
import { readEvents, readHead, readLinks } from '../log/read-chain';
import { CSV_HEADER, csvRows } from './csv-rows';
import { maskLoggedUrls } from './mask-logged-urls';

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
  async export(tenant: string, { format }: ExportQuery): Promise<AsyncIterable<string>> {
    return this.chunks(tenant, format, (await readHead(this.database, tenant)).seq);
  }

  private async *chunks(tenant: string, format: ExportQuery['format'], end: number): AsyncIterable<string> {
    if (format === 'csv') yield CSV_HEADER;
    let sawErased = false;
    for (let at = 0; at < end;) {
      const through = Math.min(at + EXPORT_PAGE, end);
      const links = await readLinks(this.database, tenant, at, through);
      yield format === 'csv' ? csvRows(links) : links.map(exportLine).join('');
      at = links.at(-1)?.seq ?? through;
      sawErased ||= links.some(({ payload, header }) => payload === null && !header.includes('"payload_digest":null'));
      if (at < end || !sawErased) continue;

      // Retention may have run since the export began, and the export verifies only with that erasure event in it.
      sawErased = false;
      end = (await readHead(this.database, tenant)).seq;
    }
  }
}
