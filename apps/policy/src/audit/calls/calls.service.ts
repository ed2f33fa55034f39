import { Injectable } from '@nestjs/common';
import type { StoredEvent } from '@toolgate/audit-chain';
import type { CallFilter } from '@toolgate/contracts';
import { Database } from '../../platform/database/database';
import { PAGE_BYTES, readEvents } from '../log/read-chain';
import { refOf } from '../log/ref-of';
import { hasArgument } from './call-terms';
import { findCalls, type CallRow, type Position } from './find-calls';
import { foldCall, type FoldedCall } from './fold-call';
import { Projector } from './projector';

/** How much of the calls' events one query reads, in characters. */
const READ_SIZE = 2 ** 19;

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
    const { argument } = filter;
    const calls: FoldedCall[] = [];
    let size = 0;
    let position = after;
    for (;;) {
      const found = await this.database.$transaction((tx) => findCalls(tx, tenant, filter, position, limit + 1));
      const needsArgumentCheck = (row: CallRow): boolean => argument !== undefined && row.unindexed;
      let events = new Map<number, StoredEvent>();
      for (const [index, row] of found.entries()) {
        const isFull = calls.length === limit || size >= PAGE_BYTES;
        if (isFull && !needsArgumentCheck(row)) return { calls, next: position };
        if (!row.seqs.some((seq) => events.has(seq))) events = await this.readSome(tenant, found.slice(index));
        const call = foldCall(row.seqs.flatMap((seq) => events.get(seq) ?? []));
        if (call && (!needsArgumentCheck(row) || hasArgument(call, argument as string))) {
          if (isFull) return { calls, next: position };
          calls.push(call);
          size += row.size;
        }
        position = row;
      }
      if (found.length <= limit) return { calls, next: undefined };
    }
  }

  /** A call with its events, in the order of the chain. */
  async withEvents(tenant: string, id: string): Promise<(FoldedCall & { events: StoredEvent[] }) | null> {
    await this.projector.catchUp(tenant);
    const row = await this.database.auditCall.findUnique({ where: { ref: refOf(tenant, id) }, select: { seqs: true } });
    const events = [...(await readEvents(this.database, tenant, row?.seqs.map(Number) ?? [])).values()];
    const call = foldCall(events);
    return call && { ...call, events };
  }

  /** The events of the first few rows. Other tenants get their turn between two such reads. */
  private readSome(tenant: string, rows: readonly CallRow[]): Promise<Map<number, StoredEvent>> {
    const seqs: number[] = [];
    let size = 0;
    for (const row of rows) {
      if (size >= READ_SIZE) break;
      seqs.push(...row.seqs);
      size += row.size;
    }
    return readEvents(this.database, tenant, seqs);
  }
}
