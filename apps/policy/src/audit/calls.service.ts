import { Injectable } from '@nestjs/common';
import type { StoredEvent } from '@toolgate/audit-chain';
import type { CallFilter } from '@toolgate/contracts';
import { Database } from '../database/database';
import { findCalls, type CallRow, type Position } from './find-calls';
import { foldCall, type FoldedCall } from './fold-call';
import { Projector } from './projector';
import { PAGE_BYTES, readEvents } from './read-chain';
import { refOf } from './ref-of';

export interface CallPage {
  calls: FoldedCall[];
  next: Position | undefined;
}

@Injectable()
export class CallsService {
  constructor(
    private readonly database: Database,
    private readonly projector: Projector,
  ) {}

  /** Newest first. A page of very large calls ends before `limit`. */
  async page(tenant: string, filter: CallFilter, after: Position | undefined, limit: number): Promise<CallPage> {
    await this.projector.catchUp(tenant);
    const found = await this.database.$transaction((tx) => findCalls(tx, tenant, filter, after, limit + 1));
    const rows: CallRow[] = [];
    let size = 0;
    for (const row of found) {
      if (rows.length === limit || size >= PAGE_BYTES) break;
      rows.push(row);
      size += row.size;
    }
    const seqs = rows.flatMap((row) => row.seqs);
    const events = await readEvents(this.database, tenant, seqs);
    return {
      calls: rows.flatMap((row) => foldCall(row.seqs.flatMap((seq) => events.get(seq) ?? [])) ?? []),
      next: rows.length < found.length ? rows.at(-1) : undefined,
    };
  }

  /** A call with its events, in the order of the chain. */
  async story(tenant: string, id: string): Promise<(FoldedCall & { events: StoredEvent[] }) | null> {
    await this.projector.catchUp(tenant);
    const row = await this.database.auditCall.findUnique({ where: { ref: refOf(tenant, id) }, select: { seqs: true } });
    const events = [...(await readEvents(this.database, tenant, row?.seqs.map(Number) ?? [])).values()];
    const call = foldCall(events);
    return call && { ...call, events };
  }
}
