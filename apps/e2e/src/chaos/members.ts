import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '@toolgate/testing';
import type { Tenant } from '../harness';
import type { Draw } from './draw';
import type { CallArguments } from './ledger';
import { MAX_AGE_MS, type Stage } from './stage';

const APPROVER_POLL_MS = 500;

/** From when the admin API confirmed that `purge` was withdrawn, until it was first asked to restore it. */
export interface Withdrawal {
  tenant: string;
  from: number;
  until: number;
}

/** An approver and an operator for each tenant, who work through whichever policy app answers. */
export class Members {
  readonly withdrawals: Withdrawal[] = [];
  /** By call id, when its approval was first sent. */
  readonly approvedAt = new Map<string, number>();

  constructor(
    private readonly stage: Stage,
    private readonly draw: Draw,
  ) {}

  async run(until: AbortSignal): Promise<void> {
    await Promise.all(this.stage.tenants.flatMap((tenant) => [this.decide(tenant, until), this.edit(tenant, until)]));
  }

  private async decide({ path }: Tenant, until: AbortSignal): Promise<void> {
    for (; !until.aborted; await sleep(APPROVER_POLL_MS)) {
      const admin = this.stage.admin();
      try {
        const { data } = await admin.get(`${path}/approvals?status=pending`);
        for (const held of data as { id: string; call_id: string; arguments: CallArguments }[]) {
          const approve = this.draw('approve', path, held.arguments.turn) < 0.8;
          if (approve && !this.approvedAt.has(held.call_id)) this.approvedAt.set(held.call_id, Date.now());
          await admin.post(`${path}/approvals/${held.id}/decision`, { approve });
        }
      } catch {
        // What is still pending is listed again.
      }
    }
  }

  private async edit({ name, path }: Tenant, until: AbortSignal): Promise<void> {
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
