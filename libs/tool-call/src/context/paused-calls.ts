import { setTimeout as sleep } from 'node:timers/promises';
import type { GatewayEvent, Notices, Pause, PauseStore, RunScope, RunStore } from '@toolgate/contracts';
import type { Logger } from '@toolgate/telemetry';

/** A gateway that has not confirmed a pause for this long has lost its call. */
export const ALIVE_MS = 30_000;
const KEEP_ALIVE_EVERY_MS = 5000;
/** A notice may be lost, so a pause is also read this often. */
const POLL_MS = 2000;
const MAX_OPEN_CALLS_PER_TENANT = 200;
/** How long a gateway that stops gives its open calls to end. */
const CLOSING_MS = 5000;

export interface PausedCallsParts {
  readonly store: PauseStore;
  readonly runs: Pick<RunStore, 'shareResult'>;
  readonly notices: Notices;
  readonly audit: { writeEventually(events: readonly GatewayEvent[]): Promise<void> };
  readonly logger: Logger;
}

export interface PauseName {
  readonly scope: RunScope;
  readonly id: string;
}

/** One gateway's part in the calls that wait for their caller. Such a call outlives the request that made it. */
export class PausedCalls {
  readonly store: PauseStore;
  private readonly open = new Map<string, Set<Promise<void>>>();
  private readonly stops = new Set<AbortController>();
  private closing = false;

  constructor(private readonly parts: PausedCallsParts) {
    this.store = parts.store;
  }

  /** The pause once `isOver` holds of it. Null if it is gone, the time is up or the signal has fired. */
  async until(
    name: PauseName,
    isOver: (status: Pause['status']) => boolean,
    timeoutMs: number,
    signal?: AbortSignal,
  ): Promise<Pause | null> {
    let wake = (): void => {};
    const onAbort = (): void => wake();
    const unsubscribe = this.parts.notices.subscribe((notice) => {
      if (notice.type === 'pause_changed' && notice.id === name.id) wake();
    });
    signal?.addEventListener('abort', onAbort);
    try {
      for (const deadline = performance.now() + timeoutMs; !signal?.aborted && performance.now() < deadline;) {
        const woken = new Promise<void>((resolve) => (wake = resolve));
        // The pause is stored, so an outage costs the wait nothing but time.
        const pause = await this.store.read(name).catch(() => undefined);
        if (pause === null || (pause && isOver(pause.status))) return pause;
        const timer = setTimeout(wake, POLL_MS);
        await woken;
        clearTimeout(timer);
      }
      return null;
    } finally {
      signal?.removeEventListener('abort', onAbort);
      unsubscribe();
    }
  }

  /** Tells the store that this gateway has the call for as long as `work` lasts, and then ends the pause with its text. */
  async carryOut<T>(name: PauseName, work: () => Promise<T>, textOf: (result: T) => string): Promise<T> {
    const confirm = (): void => void this.store.keepAlive({ ...name, alive_ms: ALIVE_MS }).catch(() => undefined);
    const timer = setInterval(confirm, KEEP_ALIVE_EVERY_MS);
    try {
      const result = await work();
      await this.store
        .end({ ...name, next: textOf(result), unless_taken: false })
        .catch((err: unknown) => this.parts.logger.warn({ err }, 'The end of a paused call was not stored'));
      return result;
    } finally {
      clearInterval(timer);
    }
  }

  mayHoldOpen(tenant: string): boolean {
    return !this.closing && (this.open.get(tenant)?.size ?? 0) < MAX_OPEN_CALLS_PER_TENANT;
  }

  /** Runs `work` in the background. `stop` is aborted when the gateway stops. */
  holdOpen(tenant: string, stop: AbortController, work: () => Promise<unknown>): void {
    const ofTenant = this.open.get(tenant) ?? new Set();
    this.stops.add(stop);
    const held: Promise<void> = work()
      .catch((err: unknown) => this.parts.logger.warn({ err, tenant }, 'A call that was held open is lost'))
      .then(() => {
        this.stops.delete(stop);
        ofTenant.delete(held);
        if (ofTenant.size === 0) this.open.delete(tenant);
      });
    this.open.set(tenant, ofTenant.add(held));
  }

  /** Logs what has happened to a call, with no need of its run. It never rejects. */
  log(event: GatewayEvent): Promise<void> {
    return this.parts.audit.writeEventually([event]);
  }

  /** Gives a call's result to the runs that share its approvals. It never rejects. */
  async share(scope: RunScope, approvalIds: readonly string[], result: string): Promise<void> {
    const { runs, logger } = this.parts;
    await Promise.all(approvalIds.map((approval_id) => runs.shareResult({ scope, approval_id, result }))).catch(
      (err: unknown) => logger.warn({ err }, 'A result was not shared'),
    );
  }

  /** Cancels the questions of the calls that are held open, and lets those calls end. */
  async close(): Promise<void> {
    this.closing = true;
    for (const stop of this.stops) stop.abort();
    const held = [...this.open.values()].flatMap((calls) => [...calls]);
    if (held.length > 0) await Promise.race([Promise.all(held), sleep(CLOSING_MS, undefined, { ref: false })]);
  }
}
