import { Injectable } from '@nestjs/common';
import { ALL_TENANTS, newId, storableName, type Erasure } from '@toolgate/contracts';
import { Projector } from '../audit/calls/projector';
import { ErasureMarks } from '../audit/erasure/erasure-marks';
import { requireNoHold } from '../audit/erasure/legal-hold';
import { PayloadErasure } from '../audit/erasure/payload-erasure';
import { lockChain } from '../audit/log/audit-log';
import { ConfigChanges, type Author } from '../changes/config-changes';
import { Database, type Transaction } from '../platform/database/database';
import { notFound } from '../platform/http/not-found';
import { RunErasure } from '../runs/run-erasure';
import { UserConnections } from '../sources/oauth/users/user-connections';
import { SpendingSweeper } from '../spending/spending-sweeper';
import { keyView } from '../tenants/keys/key-view';
import { Webhooks } from '../webhooks/webhooks';
import { possibleScopes } from './possible-scopes';

/** Erases one user from everything that a tenant keeps. Each step can be repeated, so one that fails is asked for again. */
@Injectable()
export class Erasures {
  constructor(
    private readonly database: Database,
    private readonly changes: ConfigChanges,
    private readonly projector: Projector,
    private readonly marks: ErasureMarks,
    private readonly payloads: PayloadErasure,
    private readonly runs: RunErasure,
    private readonly connections: UserConnections,
    private readonly spending: SpendingSweeper,
    private readonly webhooks: Webhooks,
  ) {}

  async erase(author: Author, user: string): Promise<Erasure> {
    const { tenant } = author;
    if (tenant === ALL_TENANTS) throw notFound('tenant', tenant);
    const id = newId('ers');
    await this.projector.catchUp(tenant);
    const { scopes, vouchers } = await possibleScopes(this.database, tenant, user);
    const refs = await this.marks.refsOfUser(tenant, user);
    const stored = storableName(user);

    // As a change, it makes every gateway check the tokens that it knows again. The log of a deleted tenant takes it too.
    const revokeTokens = await this.changes.apply(
      author,
      async (change) => {
        const { tx } = change;
        await requireNoHold(tx, tenant);
        change.record({ action: 'erase', kind: 'user', name: id });
        await tx.mcpSignIn.deleteMany({ where: { tenant, user: stored } });
        await tx.subscription.deleteMany({ where: { tenant, user: stored } });
        const revoke = await this.connections.eraseUser(tx, tenant, user, vouchers);
        await lockChain(tx, tenant);
        await this.marks.markUser(tx, tenant, refs);
        return revoke;
      },
      { createsTenant: true },
    );

    try {
      await this.runs.eraseUser(tenant, user, scopes);
      await this.step(tenant, (tx) => this.spending.eraseUser(tx, tenant, stored));
      await this.webhooks.eraseUser(tenant, [user, stored], (work) => this.step(tenant, work));
      const calls = await this.payloads.eraseUser(tenant, user, (tx, batch) =>
        this.runs.eraseConversations(
          tx,
          batch.flatMap(({ key, conversation: name }) => (name === null ? [] : { scope: { tenant, key, user }, name })),
        ),
      );
      return { id, calls, ...(await this.warnings(tenant, user)) };
    } finally {
      // Last, since it waits on other servers.
      await revokeTokens();
    }
  }

  private step(tenant: string, work: (tx: Transaction) => Promise<unknown>): Promise<void> {
    return this.database.$transaction(async (tx) => {
      await requireNoHold(tx, tenant);
      await work(tx);
    });
  }

  private async warnings(tenant: string, user: string): Promise<Pick<Erasure, 'warnings'>> {
    const keys = (await this.database.key.findMany({ where: { tenant } })).map(keyView);
    const warnings = keys
      .filter(({ context }) => context.user === user)
      .map(({ name }) => `The key '${name}' names this user in its context, which is configuration and is not erased.`);
    return warnings.length > 0 ? { warnings } : {};
  }
}
