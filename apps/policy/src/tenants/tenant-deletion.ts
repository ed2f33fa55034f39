import { Injectable } from '@nestjs/common';
import { requireNoHold } from '../audit/erasure/legal-hold';
import { ConfigChanges } from '../changes/config-changes';
import type { RequestAuthor } from '../changes/current-author';
import { requireMatch } from '../platform/http/versioned';
import { Approvals } from '../runs/approvals/approvals';
import { RunStoreService } from '../runs/run-store.service';
import { OAuthGrants } from '../sources/oauth/oauth-grants';
import { SpendingSweeper } from '../spending/spending-sweeper';
import { Webhooks } from '../webhooks/webhooks';
import { Members } from './members/members';
import { SignInStore } from './sign-in/sign-in-store';
import { tenantView } from './tenant-view';

@Injectable()
export class TenantDeletion {
  constructor(
    private readonly changes: ConfigChanges,
    private readonly runs: RunStoreService,
    private readonly approvals: Approvals,
    private readonly spending: SpendingSweeper,
    private readonly webhooks: Webhooks,
    private readonly grants: OAuthGrants,
    private readonly members: Members,
    private readonly signIn: SignInStore,
  ) {}

  /** Revokes the keys and roles, and destroys all that is encrypted. The audit log stays, and so do its auditors. */
  delete(author: RequestAuthor): Promise<void> {
    return this.changes.apply(author, async (change) => {
      const { tx, tenant } = change;
      await requireNoHold(tx, tenant);
      const row = await tx.tenant.update({ where: { name: tenant }, data: { deleted_at: new Date() } });
      requireMatch(author.ifMatch, row.settings_revision);
      for (const owner of [this.runs, this.approvals, this.spending, this.webhooks, this.grants])
        await owner.dropTenant(tx, tenant);
      const where = { tenant };
      await tx.key.deleteMany({ where });
      await tx.issuer.deleteMany({ where });
      await tx.sink.deleteMany({ where });
      await tx.slackChannel.deleteMany({ where });
      await tx.provider.deleteMany({ where });
      await tx.source.deleteMany({ where });
      await tx.deliveryStatus.deleteMany({ where });
      await this.members.dropTenant(change);
      await this.signIn.dropTenant(change);
      change.record({ action: 'delete', kind: 'tenant', name: tenant, before: tenantView(row) });
    });
  }
}
