import type { AuditEvent, ChainLink, StoredEvent } from '@toolgate/audit-chain';

/** How much is kept for all tenants together, in characters. */
const MAX_SIZE = 4 * 2 ** 20;

interface Tail {
  events: { event: AuditEvent; seq: number; size: number; hash: string }[];
  size: number;
}

/** The unbroken run of events that this process last appended to each chain, so that they need not be read back. */
export class RecentEvents {
  private readonly tails = new Map<string, Tail>();
  private size = 0;

  add({ seq, header, payload, prev, hash }: ChainLink, event: AuditEvent): void {
    if (this.size > MAX_SIZE) {
      this.tails.clear();
      this.size = 0;
    }
    let tail = this.tails.get(event.tenant);
    if (tail?.events.at(-1)?.hash !== prev) {
      this.size -= tail?.size ?? 0;
      this.tails.set(event.tenant, (tail = { events: [], size: 0 }));
    }
    const size = header.length + (payload?.length ?? 0);
    tail.events.push({ event, seq, size, hash });
    tail.size += size;
    this.size += size;
  }

  /** Forgets the events up to `through`. Returns those after `after`, with the last one's hash, if it had them all. */
  take(tenant: string, after: number, through: number): { events: StoredEvent[]; hash: string } | undefined {
    const tail = this.tails.get(tenant);
    const first = tail?.events[0]?.seq;
    if (!tail || first === undefined) return undefined;
    const taken = tail.events.splice(0, through - first + 1);
    const freed = taken.reduce((sum, { size }) => sum + size, 0);
    tail.size -= freed;
    this.size -= freed;

    const last = taken.at(-1);
    if (first > after + 1 || last?.seq !== through) return undefined;
    const events = taken
      .slice(after + 1 - first)
      .map(({ event, seq, size }) => ({ seq, size, erased: false, ...event }));
    return { events, hash: last.hash };
  }
}
