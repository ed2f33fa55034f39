import {
  eventBytes,
  ToolgateError,
  type GatewayEvent,
  type OutcomeEvent,
  type RunStatus,
  type RunStore,
} from '@toolgate/contracts';
import { GroupCommit, type Group } from '@toolgate/group-commit';
import type { Client } from '../ports/client';
import type { EventWriter } from '../ports/engine-parts';
import { claimRun, type Asker, type RunName } from './find-run';
import {
  JournalState,
  placeOf,
  waitingStatus,
  writeEntry,
  type CallEntry,
  type Entry,
  type StartEntry,
} from './journal-state';
import { leaseLost, RunLease, type LeaseLoss } from './run-lease';
import { toolList } from './tool-list';

/** Of the audit events of the commits that share a write. */
const MAX_GROUP_BYTES = 2 ** 20;

type StoreCommit = Parameters<RunStore['commit']>[0];
export type Written = 'committed' | 'spent' | 'stale';

export interface Commit extends Pick<StoreCommit, 'counting' | 'charges' | 'answers'> {
  /** Entered only if the commit succeeds. */
  readonly entry?: CallEntry;
  readonly events?: GatewayEvent[];
  readonly spend?: readonly string[];
  readonly release?: Exclude<RunStatus, 'running' | 'withdrawn' | 'unknown'>;
}

/**
 * A run's entries. They wait in memory for the next commit, and the first commit creates the run in the store. So a
 * request that makes no call writes nothing.
 */
export class Journal {
  state = new JournalState();
  /** A finished run is only replayed. */
  finished = false;
  /** Set if it is not known whether the request is a retry, in which case it may make no call. */
  barredBy: ToolgateError | undefined;
  /** `unsure`: the commit that opens the run failed, and may have landed. */
  private standing: 'new' | 'unsure' | 'stored' = 'new';
  private lease: RunLease | undefined;
  /** Whether the store has, or may have, any of its entries. */
  private hasEntries = false;
  private unsaved: Entry[] = [];
  private noAnswer: string | undefined;
  private outcomes: GatewayEvent[] = [];
  private outcomeTimer: NodeJS.Timeout | undefined;
  private readonly commits = new GroupCommit<Commit, Written>({
    write: (commits) => this.write(commits),
    sizeOf: ({ events = [] }) => events.reduce((sum, event) => sum + eventBytes(event), 0),
    maxSize: MAX_GROUP_BYTES,
    mayJoin: (commit, [first]) => !goesAlone(commit) && !goesAlone(first),
  });

  constructor(
    private readonly asker: Asker,
    private readonly audit: EventWriter,
    private readonly outcomeDelayMs = 500,
  ) {}

  get runId(): string {
    return this.asker.client.runId;
  }

  /** An empty journal under the same scope, with which the request can take up a second run. */
  another(client: Client): Journal {
    return new Journal({ ...this.asker, client }, this.audit, this.outcomeDelayMs);
  }

  /** Takes up a run, with all that earlier requests have done on it. Only `release` ends the lease. */
  async claim(name: RunName, waitUntil: number): Promise<void> {
    const claim = await claimRun(this.asker, name, waitUntil);
    this.state = JournalState.read(claim.entries, claim.tools);
    this.standing = 'stored';
    if (claim.state === 'claimed') this.hold(claim.lease.fence, claim.askedAt);
    else this.finished = true;
    this.hasEntries = claim.entries.length > 0;
  }

  /** `noAnswer` is the digest by which a later turn finds the run if its reply is lost. */
  begin(start: StartEntry, noAnswer: string | undefined): void {
    this.add(start);
    this.noAnswer = noAnswer;
  }

  /** `outcome` is logged with the entry: in the run's next commit, or else shortly. */
  add(entry: Entry, outcome?: OutcomeEvent): void {
    this.state.apply(entry);
    this.unsaved.push(entry);
    if (!outcome) return;
    this.outcomes.push(outcome);
    this.outcomeTimer ??= setTimeout(() => void this.commit({}).catch(() => undefined), this.outcomeDelayMs);
  }

  /** As `add`, for what changed nothing outside the gateway and is not worth a write of its own. */
  addToNextCommit(entry: Entry, events: readonly GatewayEvent[]): void {
    this.add(entry);
    this.outcomes.push(...events);
  }

  /** Logs the events that were waiting for a commit which will not come. */
  async logUncommitted(): Promise<void> {
    if (this.outcomes.length > 0) await this.audit.writeEventually(this.outcomes.splice(0));
  }

  /** Throws if this process may not be the run's only writer. */
  assertHeld(): void {
    this.lease?.assertHeld();
  }

  /**
   * Stores what was added, in one transaction with the rest. Commits that arrive during one write share the next,
   * unless they spend, count, charge or release.
   */
  commit(commit: Commit): Promise<Written> {
    return this.commits.add(commit);
  }

  /** Whether the store has never heard of the run. */
  get isNew(): boolean {
    return this.standing === 'new';
  }

  /** Whether it is in the store with no call but denied ones, so that a retry may as well begin anew. */
  get isHarmless(): boolean {
    return !this.isNew && this.state.states().every(({ summary }) => summary.decision === 'denied');
  }

  /** Whether this request has, or may have, a lease to give up. */
  get isHeld(): boolean {
    return this.lease !== undefined || this.standing === 'unsure';
  }

  /** Gives the lease up. A new run is created for it. */
  async release(status: NonNullable<Commit['release']>, answers?: string[]): Promise<void> {
    // A run that failed before any call leaves nothing behind, so its idempotency key is free for another body.
    if (status === 'interrupted' && !this.hasEntries) this.unsaved = [];
    try {
      await this.commit({ release: status, answers });
    } finally {
      this.lease?.stop();
      this.lease = undefined;
      this.standing = 'stored';
    }
  }

  /** Leaves the run unfinished, for another request to continue. Gives the status that it has from then on. */
  async giveUp(): Promise<RunStatus> {
    const states = this.state.states();
    const status =
      waitingStatus(states) ?? (states.some(({ state }) => state === 'held') ? 'awaiting_approval' : 'interrupted');
    // If this fails too, the lease runs out by itself.
    await this.release(status).catch(() => undefined);
    return status;
  }

  private async write(commits: Group<Commit>): Promise<Written> {
    clearTimeout(this.outcomeTimer);
    this.outcomeTimer = undefined;
    const outcomes = this.outcomes.splice(0);
    let written: Written | undefined;
    try {
      return (written = await this.send(commits, outcomes));
    } finally {
      // What happened is logged even by a process that has lost the run or the store.
      if (written !== 'committed') await this.audit.writeEventually(outcomes);
    }
  }

  private async send(commits: Group<Commit>, outcomes: GatewayEvent[]): Promise<Written> {
    if (this.barredBy) throw this.barredBy;
    const opens = this.standing !== 'stored';
    const fence = opens ? 1 : this.lease?.lease.fence;
    if (fence === undefined) throw new ToolgateError('policy_unavailable', 'The run could not be stored.');
    const [{ spend = [], counting, charges, release = null, answers }] = commits;
    const saving = this.unsaved.length;
    const entered = commits.flatMap(({ entry }) => entry ?? []);
    const calls = new Map(this.state.calls);
    for (const entry of entered) calls.set(placeOf(entry), entry);
    const commit: StoreCommit = {
      scope: this.asker.scope,
      lease: { run_id: this.runId, fence },
      opening: opens ? this.opening(release === null || calls.size > 0) : undefined,
      entries: [...this.unsaved, ...entered].map(writeEntry),
      events: [...outcomes, ...commits.flatMap(({ events = [] }) => events)],
      spend: [...spend],
      counting,
      charges,
      calls: Array.from(calls.values(), (call) => call.state.summary),
      release,
      answers: answers ?? (this.noAnswer && this.unsaved[0]?.type === 'start' ? [this.noAnswer] : undefined),
    };

    const askedAt = performance.now();
    const before = this.standing;
    if (opens) this.standing = 'unsure';
    this.hasEntries = true;
    const state = await this.store(commit);
    if (state !== 'committed') this.standing = before;
    if (state === 'spent' || state === 'stale') return state;
    if (state !== 'committed') throw this.lease?.lose(state) ?? leaseLost(state, this.runId);
    if (opens) this.hold(fence, askedAt);
    this.unsaved = this.unsaved.slice(saving);
    for (const entry of entered) this.state.apply(entry);
    return state;
  }

  /** The run's tools go by their digest, and whole only if the store lacks them. */
  private async store(commit: StoreCommit): Promise<Written | LeaseLoss> {
    const { store, attendants } = this.asker;
    const [first] = this.unsaved;
    const tools = first?.type === 'start' && first.tools.length > 0 ? first.tools : undefined;
    try {
      for (const whole of [false, true]) {
        const { state } = await store.commit({ ...commit, tools: tools && toolList(tools, whole) });
        if (state !== 'tools_missing') return state;
      }
      throw new ToolgateError('policy_unavailable', "The run's tools could not be stored.");
    } finally {
      if (commit.opening?.fingerprint) attendants.attend(this.asker.attendant(), this.runId);
    }
  }

  private opening(continuable: boolean): StoreCommit['opening'] {
    const { id, fingerprint, arrivedAt = null } = this.asker.attendant();
    return {
      request_digest: this.asker.digest(),
      fingerprint: continuable ? fingerprint : null,
      attendant: id,
      arrived_at: arrivedAt,
      lease_ms: this.asker.leaseMs,
    };
  }

  private hold(fence: number, askedAt: number): void {
    const { store, scope, leaseMs } = this.asker;
    this.standing = 'stored';
    this.lease = new RunLease(store, scope, { run_id: this.runId, fence }, leaseMs, askedAt);
  }
}

function goesAlone({ release, counting, charges, spend = [] }: Commit): boolean {
  return release !== undefined || counting !== undefined || charges !== undefined || spend.length > 0;
}
