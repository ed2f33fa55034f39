import { Inject, Injectable } from '@nestjs/common';
import { invalidField, type Lease } from '@toolgate/contracts';
import { SETTINGS } from '@toolgate/server';
import { releaseUnsent } from '../../audit/limits/release-unsent';
import { Totals } from '../../audit/limits/totals';
import { AuditLog } from '../../audit/log/audit-log';
import { Database, type Transaction } from '../../platform/database/database';
import { lockCalls } from '../../platform/database/lock-calls';
import type { Settings } from '../../platform/settings';
import { Holds } from '../approvals/holds';
import { Conversations } from '../conversations';
import type { Input, Output } from '../run-operation';
import { appDigest, scopeDigest } from '../scope-digest';
import { advanceRuns, type Advance, type Opening } from './advance-runs';
import { Journals } from './journals';
import { Retries } from './retries';
import { RunLeases } from './run-leases';
import { eventsOf, needsLock, passes, type State, type Step } from './step';
import { StepWriter } from './step-writer';
import { toolListId, ToolLists } from './tool-lists';

type Commit = Input<'commit'>;

/** Rolls a commit back. */
class Refused extends Error {
  constructor(readonly state: State) {
    super(state);
  }
}

/**
 * Writes a run's progress. Locks are taken in one order everywhere: the tenant's `lockCalls`, the run,
 * its approvals, its conversation, the audit chain.
 */
@Injectable()
export class RunCommits {
  constructor(
    private readonly database: Database,
    private readonly journals: Journals,
    private readonly toolLists: ToolLists,
    private readonly leases: RunLeases,
    private readonly retries: Retries,
    private readonly holds: Holds,
    private readonly conversations: Conversations,
    private readonly steps: StepWriter,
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
      const state = await this.steps.write(step);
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
    const judged = bill && (await this.totals.judge(tx, scope.tenant, [bill]));
    if (!passes(step, judged)) throw new Refused('stale');
    await judged?.entries.write(tx);
    await this.log.append(tx, eventsOf([step], judged));
    return 'committed';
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
