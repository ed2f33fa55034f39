import { Inject, Injectable } from '@nestjs/common';
import { invalidField, type Lease } from '@toolgate/contracts';
import { Holds } from '../approvals/holds';
import { AuditLog } from '../audit/audit-log';
import type { Settings } from '../core/settings';
import { SETTINGS } from '../core/tokens';
import { Database, type Transaction } from '../database/database';
import { advanceRuns, type Advance } from './advance-runs';
import { GroupCommit } from './group-commit';
import { Journals } from './journals';
import { RunLeases } from './run-leases';
import type { Input, Output } from './run-operation';
import { scopeDigest } from './scope-digest';

type Commit = Input<'commit'>;

/** A commit that spends nothing, and so can share a transaction with other runs'. */
interface Step {
  id: string;
  size: number;
  advance: Advance;
  events: Commit['events'];
}

/** Rolls a commit back. */
class NotSpendable extends Error {}

/** Writes a run's progress. Locks are taken in one order everywhere: the run, its approvals, the audit chain. */
@Injectable()
export class RunCommits {
  private readonly steps = new GroupCommit<Step>((steps) => this.writeSteps(steps));

  constructor(
    private readonly database: Database,
    private readonly journals: Journals,
    private readonly leases: RunLeases,
    private readonly holds: Holds,
    private readonly log: AuditLog,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {}

  async commit(commit: Commit): Promise<Output<'commit'>> {
    const { scope, lease, entries, events, spend } = commit;
    if (events.some(({ tenant }) => tenant !== scope.tenant))
      throw invalidField('events', "must be the scope's tenant's");
    if (!lease && entries.length > 0) throw invalidField('entries', 'need a lease');
    try {
      const written =
        lease && spend.length === 0
          ? await this.steps.add(scope.tenant, this.stepOf(commit, lease))
          : await this.database.$transaction((tx) => this.writeAlone(tx, commit));
      return { state: written || !lease ? 'committed' : await this.refusal(commit, lease) };
    } catch (error) {
      if (error instanceof NotSpendable) return { state: 'spent' };
      throw error;
    }
  }

  private async writeAlone(tx: Transaction, commit: Commit): Promise<boolean> {
    const { scope, lease, events, spend } = commit;
    if (lease && (await advanceRuns(tx, [this.stepOf(commit, lease).advance])).size === 0) return false;
    if (spend.length > 0 && !(await this.holds.spend(tx, scope, spend))) throw new NotSpendable();
    if (events.length > 0) await this.log.append(tx, events);
    return true;
  }

  private writeSteps(steps: Step[]): Promise<Set<string>> {
    const advances = steps.map(({ advance }) => advance);
    if (steps.every(({ events }) => events.length === 0)) return advanceRuns(this.database, advances);
    return this.database.$transaction(async (tx) => {
      const advanced = await advanceRuns(tx, advances);
      const events = steps.flatMap((step) => (advanced.has(step.id) ? step.events : []));
      await this.log.append(tx, events);
      return advanced;
    });
  }

  private stepOf(commit: Commit, { run_id, fence }: Lease): Step {
    const { scope, entries, events, calls, release } = commit;
    const { TOOLGATE_JOURNAL_TTL_SECONDS: lifetime, TOOLGATE_APPROVAL_TTL_SECONDS: wait } = this.settings;
    const advance = {
      run_id,
      fence,
      scope: scopeDigest(scope),
      status: release ?? 'running',
      calls: calls && JSON.stringify(calls),
      entries: this.journals.seal(run_id, entries),
      // A run outlives its approvals, so that it can be resumed to hear that they expired.
      seconds: release === 'awaiting_approval' ? wait + lifetime : lifetime,
      starts_call: hasIntent(commit),
    };
    return { id: run_id, size: advance.entries?.length ?? 0, advance, events };
  }

  private async refusal(commit: Commit, lease: Lease): Promise<Output<'commit'>['state']> {
    const run = await this.leases.standing(commit.scope, lease);
    if (run?.status === 'withdrawn') return 'withdrawn';
    // The commit that released this lease, sent again because its answer was lost.
    const repeated = run?.fence === lease.fence && run.status === commit.release;
    return repeated && commit.spend.length === 0 && !hasIntent(commit) ? 'committed' : 'fenced';
  }
}

function hasIntent({ events }: Commit): boolean {
  return events.some((event) => event.type === 'call' && event.nonce !== null);
}
