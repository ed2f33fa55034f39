import { Injectable } from '@nestjs/common';
import { eventBytes } from '@toolgate/contracts';
import { BUSY_GATHER_MS, GroupCommit, type Group } from '@toolgate/group-commit';
import type { Bill, Judgement } from '../../audit/limits/judgement';
import { releaseUnsent } from '../../audit/limits/release-unsent';
import { Totals } from '../../audit/limits/totals';
import { AuditLog } from '../../audit/log/audit-log';
import { Database, type Statements } from '../../platform/database/database';
import { isOutage } from '../../platform/database/is-outage';
import { lockCalls } from '../../platform/database/lock-calls';
import { advanceAll, advanceRuns } from './advance-runs';
import { eventsOf, needsLock, passes, type State, type Step } from './step';

const MAX_GROUP_CHARS = 2 ** 20;

/** Rolls a group back, to be written again without these steps. Without a state, each of them is then tried alone. */
class LeftOut extends Error {
  constructor(
    readonly steps: readonly Step[],
    readonly state?: State,
  ) {
    super(state);
  }
}

/** Writes the steps of a tenant's runs in shared transactions. */
@Injectable()
export class StepWriter {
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
    private readonly totals: Totals,
    private readonly log: AuditLog,
  ) {}

  /** Undefined if the step's run could not be written. Nothing of the step is stored then. */
  async write(step: Step): Promise<State | undefined> {
    return (await this.steps.add(step, step.tenant)).get(step);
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
    const { database, log, totals } = this;
    const [{ tenant }] = steps;
    const [events, advances] = [eventsOf(steps), steps.flatMap(({ advance }) => advance ?? [])];
    if (advances.length === 0 || !log.mayTry(events)) return false;
    if (!steps.some(needsLock))
      return log.tryAppend(events, (links) => advanceAll(database.direct, tenant, advances, links));

    const bills = billsOf(steps);
    return database.directTransaction(async (tx, commitWith) => {
      const judged =
        bills.length > 0 ? (totals.guess(tenant, bills) ?? (await this.lockAndJudge(tx, steps, true))) : undefined;
      leaveOutStale(steps, judged);
      const written = await log.tryAppend(eventsOf(steps, judged), async (links) => {
        const last = Promise.all([lockCalls(tx, tenant), advanceAll(tx, tenant, advances, links, judged?.entries)]);
        return (await commitWith(last))[1];
      });
      if (written && judged) totals.remember(judged);
      return written;
    });
  }

  /** Nearly every step can be written, so all of them are, before it is known which. */
  private async writeTogether(tx: Statements, steps: Group<Step>): Promise<void> {
    const events = eventsOf(steps);
    // Calls that never left are released first, so that the steps' own calls have their room.
    await releaseUnsent(tx, events);
    const [judged, written, append] = await Promise.all([
      this.lockAndJudge(tx, steps),
      advanceSteps(tx, steps),
      this.log.beginAppend(tx, events),
    ]);
    if (written.length < steps.length) throw new LeftOut(steps.filter((step) => !written.includes(step)));
    leaveOutStale(steps, judged);
    await Promise.all([judged?.entries.write(tx), append(eventsOf(steps, judged))]);
  }

  /** Starts its statements at once, so that later ones run under the lock. */
  private async lockAndJudge(tx: Statements, steps: Group<Step>, toRemember = false): Promise<Judgement | undefined> {
    const [{ tenant }] = steps;
    const bills = billsOf(steps);
    const [, judged] = await Promise.all([
      steps.some(needsLock) && lockCalls(tx, tenant),
      bills.length > 0 ? this.totals.judge(tx, tenant, bills, toRemember) : undefined,
    ]);
    return judged;
  }
}

function billsOf(steps: readonly Step[]): Bill[] {
  return steps.flatMap(({ bill }) => bill ?? []);
}

/** Whether two steps write the same run or count the same call, as a commit and its repeat do. */
function overlap(a: Step, b: Step): boolean {
  const subjectOf = ({ advance, bill }: Step): string | undefined => advance?.run_id ?? bill?.intent.call_id;
  return subjectOf(a) !== undefined && subjectOf(a) === subjectOf(b);
}

/** Gives the steps whose runs were written, and those that have none. */
async function advanceSteps(sql: Statements, steps: readonly Step[]): Promise<Step[]> {
  const advances = steps.flatMap(({ advance }) => advance ?? []);
  const written = steps[0] && advances.length > 0 ? await advanceRuns(sql, steps[0].tenant, advances) : undefined;
  return steps.filter(({ advance }) => !advance || written?.has(advance.run_id));
}

function leaveOutStale(steps: readonly Step[], judged: Judgement | undefined): void {
  const stale = steps.filter((step) => !passes(step, judged));
  if (stale.length > 0) throw new LeftOut(stale, 'stale');
}
