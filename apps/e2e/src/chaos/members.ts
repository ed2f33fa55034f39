import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '@toolgate/testing';
import type { Draw } from './draw';
import type { CallArguments } from './ledger';
import { MAX_AGE_MS, type Stage } from './stage';
import type { ChaosTenant } from './tenants';

const APPROVER_POLL_MS = 500;

/** From when the admin API confirmed that `purge` was withdrawn, until it was first asked to restore it. */
export interface Withdrawal {
  tenant: string;
  from: number;
  until: number;
}

interface Held {
  id: string;
  call_id: string;
  arguments: CallArguments;
  votes: unknown[];
}

/** Approvers and an operator for each tenant, who work through whichever policy app answers. */
export class Members {
  readonly withdrawals: Withdrawal[] = [];
  /** By call id, when the vote that completes its quorum was first sent. */
  readonly approvedAt = new Map<string, number>();

  constructor(
    private readonly stage: Stage,
    private readonly draw: Draw,
  ) {}

  async run(until: AbortSignal): Promise<void> {
    await Promise.all(this.stage.tenants.flatMap((tenant) => [this.decide(tenant, until), this.edit(tenant, until)]));
  }

  private async decide(tenant: ChaosTenant, until: AbortSignal): Promise<void> {
    for (; !until.aborted; await sleep(APPROVER_POLL_MS)) {
      try {
        const { data } = await this.stage.admin().get(`${tenant.path}/approvals?status=pending`);
        await Promise.all((data as Held[]).map((held) => this.vote(tenant, held)));
      } catch {
        // What is still pending is listed again.
      }
    }
  }

  /** The first approver votes twice at once, beside an outsider. The second waits for a later listing. */
  private async vote({ path, approvers }: ChaosTenant, held: Held): Promise<void> {
    const cast = (token: string, approve: boolean): Promise<unknown> =>
      this.stage.admin(token).request('POST', `${path}/approvals/${held.id}/decision`, { approve });
    if (held.votes.length === 0) {
      await Promise.all([approvers.first, approvers.first, approvers.outsider].map((token) => cast(token, true)));
      return;
    }
    const approve = this.draw('approve', path, held.arguments.turn) < 0.8;
    if (approve && !this.approvedAt.has(held.call_id)) this.approvedAt.set(held.call_id, Date.now());
    await cast(approvers.second, approve);
  }

  private async edit({ name, path }: ChaosTenant, until: AbortSignal): Promise<void> {
    const rest = (ms: number): Promise<void> => sleep(ms, undefined, { signal: until }).catch(() => {});
    const deny = (denied_tools: string[]): Promise<unknown> =>
      eventually(() => this.stage.admin().patch(`${path}/sources/desk`, { denied_tools }), { timeoutMs: 120_000 });
    for (let edit = 0; !until.aborted; edit++) {
      await rest(MAX_AGE_MS * this.draw('allowed', name, edit));
      await deny(['purge']);
      const from = Date.now();
      await rest(MAX_AGE_MS * (1 + this.draw('withdrawn', name, edit)));
      this.withdrawals.push({ tenant: name, from, until: Date.now() });
      await deny([]);
    }
  }
}
