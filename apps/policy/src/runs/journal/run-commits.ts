import { Inject, Injectable } from '@nestjs/common';
import { invalidField, type Lease } from '@toolgate/contracts';
import { GroupCommit, type Group } from '@toolgate/group-commit';
import { SETTINGS } from '@toolgate/server';
import { AuditLog } from '../../audit/log/audit-log';
import { Database, type Transaction } from '../../platform/database/database';
import { isOutage } from '../../platform/database/is-outage';
import type { Settings } from '../../platform/settings';
import { Holds } from '../approvals/holds';
import { Conversations } from '../conversations';
import type { Input, Output } from '../run-operation';
import { appDigest, scopeDigest } from '../scope-digest';
import { advanceRuns, type Advance, type Opening } from './advance-runs';
import { Journals } from './journals';
import { Retries } from './retries';
import { RunLeases } from './run-leases';
import { toolListId, ToolLists } from './tool-lists';

const MAX_GROUP_CHARS = 2 ** 20;

type Commit = Input<'commit'>;
type State = Output<'commit'>['state'];

/** A commit that spends and counts nothing, and so can share a transaction with other runs' of its tenant. */
interface Step {
  tenant: string;
  advance: Advance;
  events: Commit['events'];
}

/** Rolls a commit back. */
class Refused extends Error {
  constructor(readonly state: State) {
    super(state);
  }
}

/**
 * Writes a run's progress. Locks are taken in one order everywhere: the tenant's openings, the run, its approvals, its
 * conversation, the audit chain.
 */
@Injectable()
export class RunCommits {
  private readonly steps = new GroupCommit<Step, Set<string>>({
    write: (steps) => this.writeSteps(steps),
    sizeOf: ({ advance }) => advance.entries?.length ?? 0,
    maxSize: MAX_GROUP_CHARS,
    mayJoin: (step, group) => group.every(({ advance }) => advance.run_id !== step.advance.run_id),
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
    private readonly log: AuditLog,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {}

  async commit(commit: Commit): Promise<Output<'commit'>> {
    const { scope, lease, tools, entries, events, spend, counting } = commit;
    if (events.some(({ tenant }) => tenant !== scope.tenant))
      throw invalidField('events', "must be the scope's tenant's");
    if (!lease && entries.length > 0) throw invalidField('entries', 'need a lease');
    if (tools?.text) await this.toolLists.store(scope.tenant, toolListId(scope.tenant, tools.digest), tools.text);

    const step = lease && (await this.stepOf(commit, lease));
    if (step && spend.length === 0 && !counting) {
      if ((await this.steps.add(step, scope.tenant)).has(step.advance.run_id)) return { state: 'committed' };
    }
    // A step that its group left out is tried again here, which tells why.
    const state = await this.database
      .$transaction((tx) => this.writeAlone(tx, commit, step?.advance))
      .catch((error: unknown) => {
        if (error instanceof Refused) return error.state;
        throw error;
      });
    return { state: state === 'fenced' && lease ? await this.leaseRefusal(commit, lease) : state };
  }

  private async writeAlone(tx: Transaction, commit: Commit, advance: Advance | undefined): Promise<State> {
    const { scope, events, spend, counting } = commit;
    if (advance?.tools && !(await this.toolLists.isFresh(tx, advance.tools))) return 'tools_missing';
    if (advance?.fingerprint) {
      await this.retries.lockOpenings(tx, scope.tenant);
      if (await this.retries.supersede(tx, advance)) return 'superseded';
    }
    if (advance && (await advanceRuns(tx, scope.tenant, [advance])).size === 0) return 'fenced';
    if (spend.length > 0 && !(await this.holds.spend(tx, scope, spend))) throw new Refused('spent');
    if (counting && !(await this.conversations.count(tx, scope, counting))) throw new Refused('stale');
    await this.log.append(tx, events);
    return 'committed';
  }

  private writeSteps(steps: Group<Step>): Promise<Set<string>> {
    const [{ tenant }] = steps;
    const advances = steps.map(({ advance }) => advance);
    const opens = advances.some(({ fingerprint }) => fingerprint);
    if (!opens && steps.every(({ events }) => events.length === 0)) return advanceRuns(this.database, tenant, advances);
    return this.database.$transaction(async (tx) => {
      if (opens) await this.retries.lockOpenings(tx, tenant);
      const written = await advanceRuns(tx, tenant, advances);
      const events = steps.flatMap((step) => (written.has(step.advance.run_id) ? step.events : []));
      await this.log.append(tx, events);
      return written;
    });
  }

  private async stepOf(commit: Commit, { run_id, fence }: Lease): Promise<Step> {
    const { scope, tools, entries, events, calls, release, answers = [] } = commit;
    const { TOOLGATE_JOURNAL_TTL_SECONDS: lifetime, TOOLGATE_APPROVAL_TTL_SECONDS: wait } = this.settings;
    const advance = {
      run_id,
      fence,
      scope: scopeDigest(scope),
      status: release ?? 'running',
      calls: calls && JSON.stringify(calls),
      entries: this.journals.seal(run_id, entries),
      tools: tools ? toolListId(scope.tenant, tools.digest) : null,
      answers: (await this.journals.answerIds(scope, answers)).join(' '),
      // A run outlives its approvals, so that it can be resumed to hear that they expired.
      seconds: release === 'awaiting_approval' ? wait + lifetime : lifetime,
      starts_call: hasIntent(commit),
      ...(await this.openingOf(commit)),
    };
    return { tenant: scope.tenant, advance, events };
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
