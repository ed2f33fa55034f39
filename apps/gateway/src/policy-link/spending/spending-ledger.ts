import {
  newId,
  type Amount,
  type BudgetGrant,
  type Spender,
  type SpendingPort,
  type SpendingReport,
} from '@toolgate/contracts';
import type { Charge, Ledger } from '@toolgate/providers';
import type { Logger } from '@toolgate/telemetry';
import { unavailable } from '../unavailable';
import { withinDeadline } from '../within-deadline';
import { SpenderReservation, type Waiter } from './spender-reservation';
import { Tallies } from './tallies';

/** The least time between two reports that nobody waits for. */
const REPORT_EVERY_MS = 250;
/** A report costs as much as dozens of relayed requests, so after a large one the next waits longer. */
const BUSY_REPORT_EVERY_MS = 1000;
const BUSY_CHARGES = 100;
/** How often rounds that wait for room in a budget ask again. */
const ASK_AGAIN_MS = 100;
const RETRY_MS = 500;
const CLOSE_MS = 5000;

export interface LedgerOptions {
  /** How long the policy app keeps this gateway's reservations with no word from it. */
  readonly leaseMs: number;
  /** How long a round waits while others hold the rest of a budget. */
  readonly waitMs: number;
  readonly logger: Logger;
}

interface Unconfirmed {
  readonly report: SpendingReport;
  readonly apply: (grants: readonly BudgetGrant[] | null) => void;
}

/** Tells the policy app what was used and asks it for reservations, in one report at a time for all tenants. */
export class SpendingLedger implements Ledger {
  private readonly gateway = newId('gw');
  private readonly tallies = new Tallies();
  private readonly reservations = new Map<string, SpenderReservation>();
  private sequence = 0;
  /** A report that may or may not have been applied. It is sent again as it is, before any other. */
  private unconfirmed: Unconfirmed | undefined;
  private sending: Promise<void> | undefined;
  /** On the monotonic clock: when the last report left, and when the next is to. */
  private sentAt = -Infinity;
  private dueAt = Infinity;
  private pauseMs = REPORT_EVERY_MS;
  private timer: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(
    private readonly port: SpendingPort,
    private readonly options: LedgerOptions,
  ) {}

  charge(charge: Charge): void {
    this.tallies.add(charge);
    this.reportBy(this.sentAt + this.pauseMs);
  }

  async reserve(spender: Spender, ceiling: Amount, revision: number, signal: AbortSignal): Promise<() => void> {
    const name = `${spender.tenant}\0${spender.key}\0${spender.user}`;
    const reservation = this.reservations.get(name) ?? new SpenderReservation(spender);
    this.reservations.set(name, reservation);
    reservation.noteRequest(spender);
    const held = reservation.startAtOnce(ceiling, revision) ?? (await this.wait(reservation, ceiling, signal));
    return () => {
      reservation.end(held);
      // Without spare rounds the budget may be nearly spent, and another gateway may be waiting for this part of it.
      this.reportBy(reservation.hasSpare ? this.sentAt + REPORT_EVERY_MS : 0);
    };
  }

  /** Call it after the last request has ended. */
  async close(): Promise<void> {
    this.closed = true;
    clearTimeout(this.timer);
    const flush = async (): Promise<void> => {
      await this.sending;
      if (this.unconfirmed) await this.send();
      const open = [...this.reservations.values()];
      for (const reservation of open) reservation.retire();
      if (!this.unconfirmed && (this.tallies.count > 0 || open.some(({ changed }) => changed))) await this.send();
    };
    await withinDeadline(flush(), CLOSE_MS).catch(() => {});
    if (this.unconfirmed) this.options.logger.error('Some usage could not be stored before the gateway stopped');
  }

  private wait(reservation: SpenderReservation, ceiling: Amount, signal: AbortSignal): Promise<Amount> {
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        reservation.waiters.delete(waiter);
        signal.removeEventListener('abort', abort);
      };
      const abort = (): void => waiter.refuse(signal.reason);
      const waiter: Waiter = {
        ceiling,
        until: performance.now() + this.options.waitMs,
        start: (held) => (leave(), resolve(held)),
        refuse: (error) => (leave(), reject(error instanceof Error ? error : new Error(String(error)))),
      };
      signal.addEventListener('abort', abort);
      reservation.waiters.add(waiter);
      this.reportBy(0);
    });
  }

  private reportBy(time: number): void {
    if (time >= this.dueAt) return;
    this.dueAt = time;
    if (!this.sending) this.setTimer();
  }

  private setTimer(): void {
    clearTimeout(this.timer);
    if (this.closed || this.dueAt === Infinity) return;
    const start = (): void => {
      this.dueAt = Infinity;
      this.sending = this.send().then(() => {
        this.sending = undefined;
        this.dueAt = Math.min(this.dueAt, this.nextDue());
        this.setTimer();
      });
    };
    this.timer = setTimeout(start, Math.max(0, this.dueAt - performance.now())).unref();
  }

  private nextDue(): number {
    const now = performance.now();
    if (this.unconfirmed) return now + RETRY_MS;
    let wait = this.tallies.count > 0 ? this.pauseMs : Infinity;
    for (const [name, reservation] of this.reservations) {
      if (reservation.isIdle) this.reservations.delete(name);
      else if (reservation.waiters.size > 0) wait = Math.min(wait, ASK_AGAIN_MS);
      else if (reservation.changed || reservation.hasSpare) wait = Math.min(wait, REPORT_EVERY_MS);
      else if (!reservation.isEmpty) wait = Math.min(wait, this.options.leaseMs / 3);
    }
    return now + wait;
  }

  /** Never rejects. */
  private async send(): Promise<void> {
    const isRepeat = this.unconfirmed !== undefined;
    const { report, apply } = (this.unconfirmed ??= this.nextReport());
    this.sentAt = performance.now();
    try {
      const grants = await this.port.report(report);
      this.unconfirmed = undefined;
      apply(grants);
    } catch (err) {
      if (!isRepeat) this.options.logger.warn({ err }, 'Usage could not be stored, and will be sent again');
      for (const reservation of this.reservations.values())
        reservation.refuseAll(unavailable('policy_unavailable', err));
    }
  }

  private nextReport(): Unconfirmed {
    this.pauseMs = this.tallies.count >= BUSY_CHARGES ? BUSY_REPORT_EVERY_MS : REPORT_EVERY_MS;
    const parts = [...this.reservations.values()]
      .filter((reservation) => reservation.changed || reservation.hasSpare || reservation.waiters.size > 0)
      .map((reservation) => reservation.report());
    return {
      report: {
        gateway: this.gateway,
        sequence: ++this.sequence,
        lease_ms: this.options.leaseMs,
        ...this.tallies.take(),
        reservations: parts.map(({ reservation }) => reservation),
      },
      apply: (grants) => parts.forEach(({ apply }, index) => apply(grants?.[index] ?? null)),
    };
  }
}
