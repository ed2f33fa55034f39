import { Inject, Injectable } from '@nestjs/common';
import { invalidField, type Lease } from '@toolgate/contracts';
import { Holds } from '../approvals/holds';
import { AuditLog } from '../audit/audit-log';
import type { Settings } from '../core/settings';
import { SETTINGS } from '../core/tokens';
import { Database, type Transaction } from '../database/database';
import { inSeconds, NOW } from './database-clock';
import { Journals } from './journals';
import { heldBy, RunLeases } from './run-leases';
import type { Input, Output } from './run-operation';

type Commit = Input<'commit'>;

/** Rolls a commit back. */
class NotSpendable extends Error {}

/** Writes a run's progress. Locks are taken in one order everywhere: the run, its approvals, the audit chain. */
@Injectable()
export class RunCommits {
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
        events.length + spend.length === 0
          ? await this.write(this.database, commit)
          : await this.database.$transaction((tx) => this.write(tx, commit));
      return { state: written || !lease ? 'committed' : await this.refusal(commit, lease) };
    } catch (error) {
      if (error instanceof NotSpendable) return { state: 'spent' };
      throw error;
    }
  }

  private async write(tx: Transaction, commit: Commit): Promise<boolean> {
    const { scope, lease, events, spend } = commit;
    if (lease && !(await this.advance(tx, commit, lease))) return false;
    if (spend.length > 0 && !(await this.holds.spend(tx, scope, spend))) throw new NotSpendable();
    if (events.length > 0) await this.log.append(tx, events);
    return true;
  }

  /** A holder whose time has run out may still record what happened, until another claims. It may start nothing. */
  private async advance(tx: Transaction, commit: Commit, lease: Lease): Promise<boolean> {
    const { scope, entries, calls, release } = commit;
    const { TOOLGATE_JOURNAL_TTL_SECONDS: lifetime, TOOLGATE_APPROVAL_TTL_SECONDS: wait } = this.settings;
    // A run outlives its approvals, so that it can be resumed to hear that they expired.
    const expiry = inSeconds(release === 'awaiting_approval' ? wait + lifetime : lifetime);
    const advanced = await tx.$queryRaw<unknown[]>`
      WITH run AS (
        UPDATE runs SET commits = commits + 1, status = ${release ?? 'running'},
          calls = COALESCE(${calls && JSON.stringify(calls)}, calls),
          expires_at = CASE WHEN ${release === null} THEN GREATEST(expires_at, ${expiry}) ELSE ${expiry} END
        WHERE ${heldBy(scope, lease)} AND (${!hasIntent(commit)} OR lease_until > ${NOW})
        RETURNING id, commits
      ), appended AS (
        INSERT INTO run_entries (run_id, seq, entries)
        SELECT id, commits, ${this.journals.seal(lease.run_id, entries)} FROM run WHERE ${entries.length > 0}
      )
      SELECT id FROM run`;
    return advanced.length > 0;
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
