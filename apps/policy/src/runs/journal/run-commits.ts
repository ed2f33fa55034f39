import { Inject, Injectable } from '@nestjs/common';
import { eventBytes, invalidField, type Lease } from '@toolgate/contracts';
import { BUSY_GATHER_MS, GroupCommit, type Group } from '@toolgate/group-commit';
import { SETTINGS } from '@toolgate/server';
import { releaseUnsent } from '../../audit/limits/release-unsent';
import { Totals } from '../../audit/limits/totals';
import { judgeBills, type Bill, type Judgement } from '../../audit/limits/windows';
import { AuditLog } from '../../audit/log/audit-log';
import { Database, type Statements, type Transaction } from '../../platform/database/database';
import { isOutage } from '../../platform/database/is-outage';
import { lockCalls } from '../../platform/database/lock-calls';
import type { Settings } from '../../platform/settings';
import { Holds } from '../approvals/holds';
import { Conversations } from '../conversations';
import type { Input, Output } from '../run-operation';
import { appDigest, scopeDigest } from '../scope-digest';
import { advanceAll, advanceRuns, type Advance, type Opening } from './advance-runs';
import { Journals } from './journals';
import { Retries } from './retries';
import { RunLeases } from './run-leases';
import { toolListId, ToolLists } from './tool-lists';

const MAX_GROUP_CHARS = 2 ** 20;

type Commit = Input<'commit'>;
type State = Output<'commit'>['state'];

/** What a commit writes. Unless it also spends or counts, it can share a transaction with others of its tenant. */
interface Step {
  tenant: string;
  /** Absent for a call outside any run. */
  advance: Advance | undefined;
  events: Commit['events'];
  bill: Bill | undefined;
}

/** Rolls a commit back. */
class Refused extends Error {
  constructor(readonly state: State) {
    super(state);
  }
}

/** Rolls a group back, to be written again without these steps. Without a state, each of them is then tried alone. */
class LeftOut extends Error {
  constructor(
    readonly steps: readonly Step[],
    readonly state?: State,
  ) {
    super(state);
  }
}

/**
 * Writes a run's progress. Locks are taken in one order everywhere: the tenant's `lockCalls`, the run,
 * its approvals, its conversation, the audit chain.
 */
@Injectable()
export class RunCommits {
  private readonly steps = new GroupCommit<Step, Map<Step, State>>({
    write: (steps) => this.writeSteps(steps),
    sizeOf: ({ advance, events }) =>
      advance?.entries?.length ?? events.reduce((sum, event) => sum + eventBytes(event), 0),
    maxSize: MAX_GROUP_CHARS,
    gatherMs: BUSY_GATHER_MS,
    mayJoin: (step, group) => !group.some((other) => overlap(step, other)),
    isOutage,
  });

  constructor(
    private readonly database: Database,
    private readonly journals: Journals,
    private readonly toolLists: ToolLists,
    private readonly leases: RunLeases,
    private readonly retries: Retries,
    private readonly holds: Holds,
    private readonly conversations: Conversations,
    private readonly totals: Totals,
    private readonly log: AuditLog,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {}

  async commit(commit: Commit): Promise<Output<'commit'>> {
    const { scope, lease, tools, entries, events, spend, counting, charges } = commit;
    if (events.some(({ tenant }) => tenant !== scope.tenant))
      throw invalidField('events', "must be the scope's tenant's");
    if (!lease && entries.length > 0) throw invalidField('entries', 'need a lease');
    if (tools?.text) await this.toolLists.store(scope.tenant, toolListId(scope.tenant, tools.digest), tools.text);

    const step: Step = {
      tenant: scope.tenant,
      advance: lease ? await this.advanceOf(commit, lease) : undefined,
      events,
      bill: charges && (await this.totals.bill(events, charges)),
    };
    if (spend.length === 0 && !counting) {
      const state = (await this.steps.add(step, scope.tenant)).get(step);
      if (state) return { state };
    }
    // A step that its group left out is tried again here, which tells why.
    const state = await this.database
      .$transaction((tx) => this.writeAlone(tx, commit, step))
      .catch((error: unknown) => {
        if (error instanceof Refused) return error.state;
        throw error;
      });
    return { state: state === 'fenced' && lease ? await this.leaseRefusal(commit, lease) : state };
  }

  private async writeAlone(tx: Transaction, { scope, spend, counting }: Commit, step: Step): Promise<State> {
    const { advance, bill } = step;
    await releaseUnsent(tx, step.events);
    if (needsLock(step)) await lockCalls(tx, scope.tenant);
    if (advance?.tools && !(await this.toolLists.isFresh(tx, advance.tools))) return 'tools_missing';
    if (advance?.fingerprint && (await this.retries.supersede(tx, advance))) return 'superseded';
    if (advance && (await advanceRuns(tx, scope.tenant, [advance])).size === 0) return 'fenced';
    if (spend.length > 0 && !(await this.holds.spend(tx, scope, spend))) throw new Refused('spent');
    if (counting && !(await this.conversations.count(tx, scope, counting))) throw new Refused('stale');
    const judged = bill && (await judgeBills(tx, scope.tenant, [bill]));
    if (!passes(step, judged)) throw new Refused('stale');
    await judged?.entries.write(tx);
    await this.log.append(tx, eventsOf([step], judged));
    return 'committed';
  }

  /** Gives the state of each step but those that `advanceRuns` left out. */
  private async writeSteps(steps: readonly Step[]): Promise<Map<Step, State>> {
    const { database } = this;
    const each = (some: readonly Step[], state: State): [Step, State][] => some.map((step) => [step, state]);
    if (!steps.some((step) => step.events.length > 0 || needsLock(step))) {
      return new Map(each(await advanceSteps(database.direct, steps), 'committed'));
    }
    try {
      await this.log.storeDefinitions(database.direct, eventsOf(steps));
      if (!(await this.writeAtOnce(steps as Group<Step>)))
        await database.directTransaction((tx) => this.writeTogether(tx, steps as Group<Step>));
      return new Map(each(steps, 'committed'));
    } catch (error) {
      if (!(error instanceof LeftOut)) throw error;
      const rest = await this.writeSteps(steps.filter((step) => !error.steps.includes(step)));
      return error.state ? new Map([...each(error.steps, error.state), ...rest]) : rest;
    }
  }

  /**
   * The usual group is one statement, and takes one trip to the database, or two if limits have to be read. After
   * `false` nothing is stored.
   */
  private async writeAtOnce(steps: Group<Step>): Promise<boolean> {
    const { database, log } = this;
    const [{ tenant }] = steps;
    const [events, advances] = [eventsOf(steps), steps.flatMap(({ advance }) => advance ?? [])];
    if (advances.length === 0 || !log.mayTry(events)) return false;
    if (!steps.some(needsLock))
      return log.tryAppend(events, (links) => advanceAll(database.direct, tenant, advances, links));

    return database.directTransaction(async (tx, commitWith) => {
      const judged = steps.some(({ bill }) => bill) ? await lockAndJudge(tx, steps) : undefined;
      leaveOutStale(steps, judged);
      return log.tryAppend(eventsOf(steps, judged), async (links) => {
        const last = Promise.all([lockCalls(tx, tenant), advanceAll(tx, tenant, advances, links, judged?.entries)]);
        return (await commitWith(last))[1];
      });
    });
  }

  /** Nearly every step can be written, so all of them are, before it is known which. */
  private async writeTogether(tx: Statements, steps: Group<Step>): Promise<void> {
    const events = eventsOf(steps);
    // Calls that never left are released first, so that the steps' own calls have their room.
    await releaseUnsent(tx, events);
    const [judged, written, append] = await Promise.all([
      lockAndJudge(tx, steps),
      advanceSteps(tx, steps),
      this.log.beginAppend(tx, events),
    ]);
    if (written.length < steps.length) throw new LeftOut(steps.filter((step) => !written.includes(step)));
    leaveOutStale(steps, judged);
    await Promise.all([judged?.entries.write(tx), append(eventsOf(steps, judged))]);
  }

  private async advanceOf(commit: Commit, { run_id, fence }: Lease): Promise<Advance> {
    const { scope, tools, entries, calls, release, answers = [] } = commit;
    const { TOOLGATE_JOURNAL_TTL_SECONDS: lifetime, TOOLGATE_APPROVAL_TTL_SECONDS: wait } = this.settings;
    return {
      run_id,
      fence,
      scope: scopeDigest(scope),
      status: release ?? 'running',
      calls: calls && JSON.stringify(calls),
      entries: this.journals.seal(run_id, entries),
      tools: tools ? toolListId(scope.tenant, tools.digest) : null,
      answers: (await this.journals.answerIds(scope, answers)).join(' '),
      // A run outlives its approvals, so that it can be resumed to hear that they expired.
      seconds: release === 'awaiting_approval' || release === 'awaiting_input' ? wait + lifetime : lifetime,
      starts_call: hasIntent(commit),
      ...(await this.openingOf(commit)),
    };
  }

  private async openingOf({ scope, opening }: Commit): Promise<Opening | undefined> {
    if (!opening) return undefined;
    const { request_digest, fingerprint, attendant, arrived_at, lease_ms } = opening;
    return {
      app: appDigest(scope),
      request_digest,
      fingerprint: fingerprint && (await this.retries.fingerprint(scope, fingerprint)),
      attendant,
      arrived_at,
      lease_seconds: lease_ms / 1000,
    };
  }

  private async leaseRefusal(commit: Commit, lease: Lease): Promise<State> {
    const run = await this.leases.statusAndFence(commit.scope, lease);
    if (run?.status === 'withdrawn') return 'withdrawn';
    // The commit that released this lease, sent again because its answer was lost.
    const repeated = run?.fence === lease.fence && run.status === commit.release;
    return repeated && commit.spend.length === 0 && !hasIntent(commit) ? 'committed' : 'fenced';
  }
}

function hasIntent({ events }: Commit): boolean {
  return events.some((event) => event.type === 'call' && event.nonce !== null);
}

/** Whether two steps write the same run or count the same call, as a commit and its repeat do. */
function overlap(a: Step, b: Step): boolean {
  const subjectOf = ({ advance, bill }: Step): string | undefined => advance?.run_id ?? bill?.intent.call_id;
  return subjectOf(a) !== undefined && subjectOf(a) === subjectOf(b);
}

/** A retry and the attempt that it repeats take turns at opening a run, and so do the calls that a limit counts. */
function needsLock({ advance, bill }: Step): boolean {
  return Boolean(advance?.fingerprint ?? bill);
}

/** Gives the steps whose runs were written, and those that have none. */
async function advanceSteps(sql: Statements, steps: readonly Step[]): Promise<Step[]> {
  const advances = steps.flatMap(({ advance }) => advance ?? []);
  const written = steps[0] && advances.length > 0 ? await advanceRuns(sql, steps[0].tenant, advances) : undefined;
  return steps.filter(({ advance }) => !advance || written?.has(advance.run_id));
}

/** Starts its statements at once, so that later ones run under the lock. */
async function lockAndJudge(tx: Statements, steps: Group<Step>): Promise<Judgement | undefined> {
  const [{ tenant }] = steps;
  const bills = steps.flatMap(({ bill }) => bill ?? []);
  const [, judged] = await Promise.all([
    steps.some(needsLock) && lockCalls(tx, tenant),
    bills.length > 0 ? judgeBills(tx, tenant, bills) : undefined,
  ]);
  return judged;
}

function passes({ bill }: Step, judged: Judgement | undefined): boolean {
  return !bill || judged?.intents.has(bill) === true;
}

function leaveOutStale(steps: readonly Step[], judged: Judgement | undefined): void {
  const stale = steps.filter((step) => !passes(step, judged));
  if (stale.length > 0) throw new LeftOut(stale, 'stale');
}

/** Each intent is logged with the totals that it met. */
function eventsOf(steps: readonly Step[], judged?: Judgement): Step['events'] {
  return steps.flatMap(({ events, bill }) =>
    events.map((event) => (event === bill?.intent && judged?.intents.get(bill)) || event),
  );
}
