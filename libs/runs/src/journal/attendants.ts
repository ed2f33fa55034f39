import { newId } from '@toolgate/contracts';
import type { Client, ClientState } from '../ports/client';
import type { EngineParts } from '../ports/engine-parts';

/** Replies that end within this time are reported in one write. */
const GATHER_MS = 100;
/** For an answer to another gateway's question. Sockets that have closed meanwhile are noticed first. */
const ANSWER_MS = 2;
const RETRY_MS = 500;

/** A request, as the one that owes a run's reply to its client. */
export interface Attendant {
  readonly id: string;
  readonly fingerprint: string;
  readonly client: Client;
  runId?: string;
  /** By the database's clock, and never later than it was. */
  arrivedAt?: number;
  /** Set when the run has sent nothing and waits for nothing, so that no retry needs to continue it. */
  harmless?: boolean;
}

/**
 * Tells the store what becomes of this gateway's clients. An identical request is a retry if the earlier client has
 * left, and a new request if that client was answered or is still connected.
 */
export class Attendants {
  private readonly gateway = newId('gw');
  private count = 0;
  /** By fingerprint, those whose end the store may not know. */
  private readonly unreported = new Map<string, Set<Attendant>>();
  private readonly due = new Set<Attendant>();
  /** The latest time that the database is known to have reached. */
  private databaseTime = 0;
  private next: { at: number; timer: NodeJS.Timeout } | undefined;
  private reporting: Promise<void> = Promise.resolve();
  private closed = false;
  private readonly renewal: NodeJS.Timeout;
  private readonly unsubscribe: () => void;

  constructor(private readonly parts: Pick<EngineParts, 'store' | 'notices' | 'limits' | 'logger'>) {
    this.renewal = setInterval(() => this.reportOn(() => true), parts.limits.leaseMs / 4).unref();
    this.unsubscribe = parts.notices.subscribe((notice) => {
      if (notice.type !== 'clients_wanted') return;
      this.databaseTime = notice.asked_at;
      const wanted = new Set<string | undefined>(notice.run_ids);
      this.reportOn(({ runId }) => wanted.has(runId));
    });
  }

  create(fingerprint: string, client: Client): Attendant {
    return { id: `${this.gateway}.${++this.count}`, fingerprint, client };
  }

  /** The attendants of identical requests. The store may not know yet that their clients have left. */
  alike({ fingerprint }: Attendant): Attendant[] {
    return [...(this.unreported.get(fingerprint) ?? [])];
  }

  /** From here on the store hears of the attendant's client. */
  attend(attendant: Attendant, runId: string): void {
    if (attendant.runId !== undefined) return;
    attendant.runId = runId;
    this.remember(attendant);
    attendant.client.onEnd(() => this.schedule(attendant, GATHER_MS));
  }

  markHarmless(attendant: Attendant): void {
    attendant.harmless = true;
    if (attendant.runId !== undefined && attendant.client.state() === 'left') this.schedule(attendant, GATHER_MS);
  }

  /** Reports what is left to report. */
  close(): Promise<void> {
    this.closed = true;
    clearInterval(this.renewal);
    this.unsubscribe();
    return this.flush();
  }

  private reportOn(wanted: (attendant: Attendant) => boolean): void {
    for (const alike of this.unreported.values()) {
      for (const attendant of alike) if (wanted(attendant)) this.schedule(attendant, ANSWER_MS);
    }
  }

  private schedule(attendant: Attendant, delayMs: number): void {
    this.due.add(attendant);
    const at = performance.now() + delayMs;
    if (this.closed || (this.next && this.next.at <= at)) return;
    clearTimeout(this.next?.timer);
    this.next = { at, timer: setTimeout(() => void this.flush(), delayMs).unref() };
  }

  /** One report at a time, so that none overtakes another. */
  private flush(): Promise<void> {
    clearTimeout(this.next?.timer);
    this.next = undefined;
    return (this.reporting = this.reporting.then(() => this.report()));
  }

  private async report(): Promise<void> {
    const { store, limits, logger } = this.parts;
    const read = Array.from(this.due, (attendant) => ({ attendant, state: stateOf(attendant) }));
    this.due.clear();
    if (read.length === 0) return;
    try {
      const { now } = await store.reportClients({
        as_of: this.databaseTime,
        lease_ms: limits.leaseMs,
        clients: read.map(({ attendant, state }) => ({
          run_id: attendant.runId as string,
          attendant: attendant.id,
          state,
        })),
      });
      this.databaseTime = now;
      for (const { attendant, state } of read) if (state !== 'waiting') this.forget(attendant);
    } catch (err) {
      logger.debug({ err }, 'The state of clients could not be stored');
      for (const { attendant } of read) this.schedule(attendant, RETRY_MS);
    }
  }

  private remember(attendant: Attendant): void {
    const { fingerprint } = attendant;
    this.unreported.set(fingerprint, (this.unreported.get(fingerprint) ?? new Set()).add(attendant));
  }

  private forget(attendant: Attendant): void {
    const alike = this.unreported.get(attendant.fingerprint);
    if (alike?.delete(attendant) && alike.size === 0) this.unreported.delete(attendant.fingerprint);
  }
}

export function stateOf({ client, harmless }: Attendant): ClientState {
  const state = client.state();
  return state === 'left' && harmless ? 'answered' : state;
}
