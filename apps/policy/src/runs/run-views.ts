import { Injectable } from '@nestjs/common';
import type { CallSummary, RunStatus, RunView } from '@toolgate/contracts';
import { Database, Prisma } from '../platform/database/database';
import { NOW } from '../platform/database/database-clock';
import { lookupId } from '../platform/database/lookup-id';
import { APPROVAL_STATUS } from './approvals/approval-states';
import { Approvals } from './approvals/approvals';
import { RUN_STATUS } from './journal/run-status';
import type { Input } from './run-operation';
import { appDigest, optionalScopeDigest, scopeDigest } from './scope-digest';

const CANCELLED = {
  denied: 'The call was denied.',
  replaced: 'Another rule holds the call, which needs a new approval.',
  cancelled: 'The client cancelled its task.',
};

interface Row {
  scope: string;
  status: RunStatus;
  calls: string;
  created_at: Date;
  expires_at: Date;
}

/** What an app may see of its runs, and do to them, without a lease. */
@Injectable()
export class RunViews {
  constructor(
    private readonly database: Database,
    private readonly approvals: Approvals,
  ) {}

  async view(input: Input<'view'>): Promise<RunView | null> {
    const [run] = await this.database.$queryRaw<Row[]>`
      SELECT scope, ${RUN_STATUS} AS status, calls, created_at, expires_at FROM runs WHERE ${visibleTo(input)}`;
    if (!run) return null;
    return {
      run_id: input.run_id,
      status: run.status,
      calls: JSON.parse(run.calls) as CallSummary[],
      approvals: await this.database.$queryRaw<RunView['approvals']>`
        SELECT id, call_id, ${APPROVAL_STATUS} AS status FROM approvals JOIN approval_waits ON approval_id = id
        WHERE run_id = ${input.run_id} AND scope = ${run.scope} AND audience = 'approver' ORDER BY seq`,
      created_at: run.created_at.toISOString(),
      expires_at: run.expires_at.toISOString(),
    };
  }

  async withdraw(input: Input<'withdraw'>): Promise<RunView | null> {
    const ended = await this.database.$transaction(async (tx) => {
      const [run] = await tx.$queryRaw<{ scope: string }[]>`
        UPDATE runs SET status = 'withdrawn'
        WHERE ${visibleTo(input)} AND status IN ('running', 'interrupted', 'awaiting_approval', 'awaiting_input')
        RETURNING scope`;
      if (!run) return [];
      await tx.runEntry.deleteMany({ where: { run_id: input.run_id } });
      return this.approvals.cancelForRun(tx, run.scope, input.run_id);
    });
    this.approvals.announce(ended);
    return this.view(input);
  }

  async cancelApproval({ scope, run_id, approval_id, cause }: Input<'cancelApproval'>): Promise<void> {
    const ended = await this.database.$transaction((tx) =>
      this.approvals.cancelForCall(tx, scopeDigest(scope), run_id, approval_id, CANCELLED[cause]),
    );
    this.approvals.announce(ended);
  }
}

function visibleTo({ scope, run_id }: Input<'view'>): Prisma.Sql {
  return Prisma.sql`id = ${lookupId(run_id)} AND app = ${appDigest(scope)}
    AND scope = COALESCE(${optionalScopeDigest(scope)}, scope) AND expires_at > ${NOW}`;
}
