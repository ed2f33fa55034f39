import { setTimeout as sleep } from 'node:timers/promises';
import { ToolgateError, type RunScope, type RunStore } from '@toolgate/contracts';
import type { Client } from '../ports/client';
import { stateOf, type Attendant, type Attendants } from './attendants';
import { runNotFound, runWithdrawn } from './run-lease';

const FIRST_POLL_MS = 8;
const LONGEST_POLL_MS = 250;

/** One request, as the store knows it. */
export interface Asker {
  readonly store: RunStore;
  readonly attendants: Attendants;
  readonly scope: RunScope;
  readonly client: Client;
  readonly leaseMs: number;
  /** Of the body, less inline credentials and the choice to stream. */
  digest(): string;
  attendant(): Attendant;
}

export type RunName =
  /** A run of this same request. */
  | { readonly runId: string }
  /** The run that has this key, which is made if need be. */
  | { readonly idempotencyKey: string }
  /** A run of an earlier turn of the chat. The request does not owe its reply. */
  | { readonly waitingRunId: string };

export type Claim = Extract<Awaited<ReturnType<RunStore['claim']>>, { entries: unknown }> & {
  /** When it was asked for, on the monotonic clock. */
  readonly askedAt: number;
};

/** The id of the run that the request is a retry of, if it is one. The request then owes that run's reply. */
export async function adoptRun(asker: Asker, retry: boolean): Promise<string | undefined> {
  const { store, attendants, scope, client, leaseMs } = asker;
  const attendant = asker.attendant();
  let since: number | null = null;
  for (let pause = FIRST_POLL_MS; ; pause = longer(pause)) {
    const alike = attendants.alike(attendant);
    const left = leavers(alike);
    const found: Awaited<ReturnType<RunStore['adopt']>> = await store.adopt({
      scope,
      fingerprint: attendant.fingerprint,
      attendant: attendant.id,
      lease_ms: leaseMs,
      retry,
      run_id: client.runId,
      request_digest: asker.digest(),
      left,
      since,
    });
    if (found.state === 'adopted') {
      attendants.attend(attendant, found.run_id);
      return found.run_id;
    }
    if (found.state === 'undecided') {
      since = found.since;
      await sleep(pause, undefined, { signal: client.signal });
    } else if (leavers(alike).every((id) => left.includes(id))) {
      // Checked again, since a client's retry can arrive before the close of its first connection is noticed.
      attendant.arrivedAt = found.now - (performance.now() - client.startedAt);
      return undefined;
    }
  }
}

/** Takes the run's lease, or reads its journal if it is finished. Waits for its holder until `waitUntil`. */
export async function claimRun(asker: Asker, name: RunName, waitUntil: number): Promise<Claim> {
  const { store, scope, client, leaseMs } = asker;
  const idempotencyKey = 'idempotencyKey' in name ? name.idempotencyKey : null;
  for (let pause = FIRST_POLL_MS; ; pause = longer(pause)) {
    const askedAt = performance.now();
    const claim = await store.claim({
      scope,
      run_id: 'runId' in name ? name.runId : 'waitingRunId' in name ? name.waitingRunId : client.runId,
      idempotency_key: idempotencyKey,
      request_digest: 'waitingRunId' in name ? null : asker.digest(),
      lease_ms: leaseMs,
      attendant: 'runId' in name ? asker.attendant().id : undefined,
    });
    if (claim.state === 'missing') throw runNotFound();
    const runId = (client.runId = claim.state === 'claimed' ? claim.lease.run_id : claim.run_id);
    switch (claim.state) {
      case 'claimed':
      case 'finished':
        if ('runId' in name) asker.attendants.attend(asker.attendant(), runId);
        return { ...claim, askedAt };
      case 'withdrawn':
        throw runWithdrawn(runId);
      case 'unknown':
        throw new ToolgateError(
          'run_unknown',
          `The run ${runId} was closed when its user was erased or a backup was restored. It may have made calls that it cannot replay. Check their effects before asking anew.`,
        );
      case 'conflict':
        throw new ToolgateError(
          'idempotency_conflict',
          `This ${idempotencyKey === null ? 'run' : 'Idempotency-Key'} belongs to a request with another body.`,
        );
      case 'busy':
        if (client.mayWaitUntil(waitUntil) <= pause) throw runInProgress(runId);
        await sleep(pause, undefined, { signal: client.signal });
    }
  }
}

function runInProgress(runId: string): ToolgateError {
  return new ToolgateError('run_in_progress', `Another request is working on the run ${runId}.`, {
    retryAfterSeconds: 1,
  });
}

function leavers(attendants: readonly Attendant[]): string[] {
  return attendants.flatMap((attendant) => (stateOf(attendant) === 'left' ? attendant.id : []));
}

function longer(pause: number): number {
  return Math.min(2 * pause, LONGEST_POLL_MS);
}
