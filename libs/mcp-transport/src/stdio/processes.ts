import { withinFairShare } from '@toolgate/contracts';
import { McpFailure } from '../mcp-failure';
import type { Peer } from '../peer';
import type { Session } from '../session';
import { SessionSlot } from '../session-slot';

/** The session key of the process that all of a tenant's callers share. Tools are listed in it too. */
export const SHARED_PROCESS = 'shared';

/** The slot of one process. It tells when it is about to start the process, and when its last caller has let go. */
class ProcessSlot extends SessionSlot {
  idleTimer: NodeJS.Timeout | undefined;

  constructor(
    peer: Peer,
    readonly tenant: string,
    readonly key: string | null,
    private readonly listener: { starting(slot: ProcessSlot): void; unused(slot: ProcessSlot): void },
  ) {
    super(peer);
    this.hold();
  }

  /** Whether the only hold is that of `Processes`. */
  get idle(): boolean {
    return this.holders === 1;
  }

  get alive(): boolean {
    return this.opening !== null || this.current?.usable === true;
  }

  override release(): void {
    super.release();
    if (this.idle) this.listener.unused(this);
  }

  protected override async replace(): Promise<Session> {
    this.listener.starting(this);
    return super.replace();
  }
}

/** The stdio processes of one gateway: who shares each, how long it may be idle, and how many there may be. */
export class Processes {
  private readonly byKey = new Map<string, ProcessSlot>();
  /** The slots that count against the cap. The one that has been idle longest comes first. */
  private readonly running = new Set<ProcessSlot>();
  private readonly listener = {
    starting: (slot: ProcessSlot): void => this.admit(slot),
    unused: (slot: ProcessSlot): void => this.rest(slot),
  };

  constructor(
    private readonly max: number,
    private readonly idleMs: number,
  ) {}

  /** Callers with one key share a process. With no key, it stops when its caller lets go. */
  slot(peer: Peer, tenant: string, key: string | null): SessionSlot {
    const slot = (key !== null && this.byKey.get(key)) || new ProcessSlot(peer, tenant, key, this.listener);
    if (key !== null) this.byKey.set(key, slot);
    clearTimeout(slot.idleTimer);
    return slot;
  }

  private admit(slot: ProcessSlot): void {
    if (this.running.has(slot)) return;
    const counts = new Map<string, number>();
    for (const { tenant } of this.running) counts.set(tenant, (counts.get(tenant) ?? 0) + 1);
    const own = counts.get(slot.tenant) ?? 0;
    if (!withinFairShare(this.max, this.running.size, own, 1)) {
      const idle = [...this.running].filter((other) => other.idle);
      const spare =
        idle.find(({ tenant }) => (counts.get(tenant) ?? 0) > own) ?? idle.find(({ tenant }) => tenant === slot.tenant);
      if (!spare) {
        const message = `This tenant's share of the gateway's stdio processes is in use (${own} of TOOLGATE_MAX_PROCESSES, ${this.max}). Try again shortly.`;
        throw new McpFailure(message, { kind: 'busy', step: 'handshake', delivery: 'not_sent' });
      }
      this.stop(spare);
    }
    this.running.add(slot);
  }

  private rest(slot: ProcessSlot): void {
    if (slot.key === null || !slot.alive || !this.running.delete(slot)) return this.stop(slot);
    this.running.add(slot);
    clearTimeout(slot.idleTimer);
    slot.idleTimer = setTimeout(() => this.stop(slot), this.idleMs).unref();
  }

  private stop(slot: ProcessSlot): void {
    clearTimeout(slot.idleTimer);
    this.running.delete(slot);
    if (slot.key !== null) this.byKey.delete(slot.key);
    slot.release();
  }
}
