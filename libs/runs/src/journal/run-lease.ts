import { ToolgateError, type Lease, type RunScope, type RunStore } from '@toolgate/contracts';

/** The part of the lease that this process trusts. The rest covers a call's way to its server. */
const TRUSTED_SHARE = 0.9;
/** A lease is renewed at least this often in its duration. */
const RENEWALS = 4;
/** Renewals fall on so many instants of a lease's duration, at which those of all runs share the store's work. */
const INSTANTS = 32;

export type LeaseLoss = 'fenced' | 'withdrawn' | 'superseded';

/** The right to write one run and to send its calls, renewed until it is given up or lost. */
export class RunLease {
  private trustedUntil: number;
  private loss: ToolgateError | undefined;
  private timer: NodeJS.Timeout;

  /** `askedAt` is when the claim was sent, on the monotonic clock, which also runs while a process is paused. */
  constructor(
    private readonly store: RunStore,
    private readonly scope: RunScope,
    readonly lease: Lease,
    private readonly durationMs: number,
    askedAt: number,
  ) {
    this.trustedUntil = askedAt + durationMs * TRUSTED_SHARE;
    this.timer = this.schedule();
  }

  /** Throws if another process may hold the run by now. */
  assertHeld(): void {
    if (performance.now() > this.trustedUntil) this.lose('fenced');
    if (this.loss) throw this.loss;
  }

  lose(how: LeaseLoss): ToolgateError {
    this.stop();
    return (this.loss ??= leaseLost(how, this.lease.run_id));
  }

  stop(): void {
    clearTimeout(this.timer);
  }

  private schedule(): NodeJS.Timeout {
    const early = performance.now() % (this.durationMs / INSTANTS);
    return setTimeout(() => void this.renew(), Math.ceil(this.durationMs / RENEWALS - early)).unref();
  }

  private async renew(): Promise<void> {
    this.timer = this.schedule();
    const askedAt = performance.now();
    try {
      const { state } = await this.store.renew({ scope: this.scope, lease: this.lease, lease_ms: this.durationMs });
      if (state === 'renewed') this.trustedUntil = askedAt + this.durationMs * TRUSTED_SHARE;
      else this.lose(state);
    } catch {
      // The next renewal may succeed. If none does, the lease runs out here before it does in the store.
    }
  }
}

export function leaseLost(how: LeaseLoss, runId: string): ToolgateError {
  if (how === 'withdrawn') return runWithdrawn(runId);
  const why =
    how === 'fenced' ? 'This gateway lost its lease on the run' : 'A retry of this request has taken its place';
  return new ToolgateError('run_in_progress', `${why}. Send the same request again.`, { retryAfterSeconds: 1 });
}

export function runWithdrawn(runId: string): ToolgateError {
  return new ToolgateError('run_withdrawn', `The run ${runId} was withdrawn.`);
}

export function runNotFound(): ToolgateError {
  return new ToolgateError(
    'run_not_found',
    'There is no such run for this key and user. A run is kept, for a limited time, if it made a call or has an Idempotency-Key.',
  );
}
