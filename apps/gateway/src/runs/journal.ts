import { setTimeout as sleep } from 'node:timers/promises';
import { ToolgateError, type GatewayEvent, type RunScope, type RunStatus, type RunStore } from '@toolgate/contracts';
import { eventBytes } from '../plane';
import { JournalState, writeEntry, type CallEntry, type Entry } from './journal-state';
import type { RunHeaders } from './run-headers';
import { RunLease, runNotFound, runWithdrawn } from './run-lease';

const BUSY_POLL_MS = 250;
/** Of its audit events, beyond which a batch takes no further commit. */
const MAX_BATCH_BYTES = 2 ** 20;

export interface JournalOptions {
  readonly store: RunStore;
  readonly scope: RunScope;
  readonly leaseMs: number;
  readonly headers: RunHeaders;
  readonly signal: AbortSignal;
  digest(): string;
}

interface Commit {
  /** Entered only if the commit succeeds. */
  readonly entry?: CallEntry;
  readonly events?: GatewayEvent[];
  readonly spend?: readonly string[];
  readonly release?: Exclude<RunStatus, 'running' | 'withdrawn'>;
}

/** Commits that go to the store as one. */
interface Batch extends Pick<Commit, 'spend' | 'release'> {
  readonly commits: Commit[];
}

/** A run's entries. They stay in memory, and cost nothing, unless the run has to outlive its connection. */
export class Journal {
  state = new JournalState();
  /** Whether the policy app keeps this run. */
  stored = false;
  /** A finished run is only replayed. */
  finished = false;
  private lease: RunLease | undefined;
  private unsaved: Entry[] = [];
  private writing: Promise<unknown> = Promise.resolve();
  /** The last batch in line, while it can still be joined. */
  private gathering: { commits: Commit[]; joinedBytes: number; done: Promise<boolean> } | undefined;

  constructor(
    public runId: string,
    private readonly options: JournalOptions,
  ) {}

  /** Takes up the run that the request's headers name, or starts one under its idempotency key. */
  async open(): Promise<void> {
    const { resume, idempotencyKey } = this.options.headers;
    if (resume === null && idempotencyKey === null) return;
    this.stored = true;
    this.state = await this.claim(resume ?? this.runId, resume !== null);
    // Without an idempotency key, calls may have gone out before the first entry was stored.
    if (!this.state.start && idempotencyKey === null) throw runNotFound();
  }

  /** Takes the run back after `release`, with all that other requests have done meanwhile. */
  async reopen(): Promise<void> {
    this.state = await this.claim(this.runId, true);
  }

  /** Makes it a stored run, whose next commit takes all its entries so far. Only `release` ends its lease. */
  async keep(): Promise<void> {
    if (this.stored) return;
    this.stored = true;
    const claimed = this.claim(this.runId, false);
    this.writing = claimed.catch(() => undefined);
    await claimed;
  }

  add(entry: Entry): void {
    this.state.apply(entry);
    this.unsaved.push(entry);
  }

  /** Throws if the run is stored and this process may not be its only writer. */
  assertHeld(): void {
    this.lease?.assertHeld();
  }

  /**
   * Stores what was added, in one transaction with the rest. False if an approval could not be spent.
   * Commits that arrive during one write share the next, unless they spend or release.
   */
  commit(commit: Commit): Promise<boolean> {
    const { spend, release } = commit;
    const alone = release !== undefined || (spend !== undefined && spend.length > 0);
    if (this.gathering && !alone && this.gathering.joinedBytes < MAX_BATCH_BYTES) {
      for (const event of commit.events ?? []) this.gathering.joinedBytes += eventBytes(event);
      this.gathering.commits.push(commit);
      return this.gathering.done;
    }
    const commits = [commit];
    const done = this.writing.then(() => {
      if (this.gathering?.commits === commits) this.gathering = undefined;
      return this.write({ commits, spend, release });
    });
    this.gathering = alone ? undefined : { commits, joinedBytes: 0, done };
    this.writing = done.catch(() => undefined);
    return done;
  }

  async release(status: NonNullable<Commit['release']>): Promise<void> {
    const { lease } = this;
    if (!lease) return;
    try {
      await this.commit({ release: status });
    } finally {
      lease.stop();
      this.lease = undefined;
    }
  }

  private async write({ commits, spend = [], release }: Batch): Promise<boolean> {
    const { lease } = this;
    if (!lease) throw new ToolgateError('policy_unavailable', 'The run could not be stored.');
    const saving = this.unsaved.length;
    const entered = commits.flatMap(({ entry }) => entry ?? []);
    const calls = new Map(this.state.calls);
    for (const entry of entered) calls.set(`${entry.step} ${entry.part}`, entry);

    const { state } = await this.options.store.commit({
      scope: this.options.scope,
      lease: lease.lease,
      entries: [...this.unsaved, ...entered].map(writeEntry),
      events: commits.flatMap(({ events = [] }) => events),
      spend: [...spend],
      calls: Array.from(calls.values(), (call) => call.state.summary),
      release: release ?? null,
    });
    if (state === 'spent') return false;
    if (state !== 'committed') throw lease.lose(state);
    this.unsaved = this.unsaved.slice(saving);
    for (const entry of entered) this.state.apply(entry);
    return true;
  }

  private async claim(runId: string, resume: boolean): Promise<JournalState> {
    const { store, scope, leaseMs, headers, signal } = this.options;
    const request_digest = this.options.digest();
    for (; ; await sleep(BUSY_POLL_MS, undefined, { signal })) {
      const askedAt = performance.now();
      const claim = await store.claim({
        scope,
        run_id: runId,
        resume,
        idempotency_key: headers.idempotencyKey,
        request_digest,
        lease_ms: leaseMs,
      });
      if (claim.state === 'missing') throw runNotFound();
      this.runId = claim.state === 'claimed' ? claim.lease.run_id : claim.run_id;
      switch (claim.state) {
        case 'claimed':
          this.lease = new RunLease(store, scope, claim.lease, leaseMs, askedAt);
          return JournalState.read(claim.entries);
        case 'finished':
          this.finished = true;
          return JournalState.read(claim.entries);
        case 'withdrawn':
          throw runWithdrawn(this.runId);
        case 'conflict':
          throw new ToolgateError(
            'idempotency_conflict',
            `This ${resume ? 'run' : 'Idempotency-Key'} belongs to a request with another body.`,
          );
        case 'busy':
          if (performance.now() + BUSY_POLL_MS < headers.waitUntil) continue;
          throw new ToolgateError('run_in_progress', `Another request is working on the run ${this.runId}.`, {
            retryAfterSeconds: 1,
          });
      }
    }
  }
}
