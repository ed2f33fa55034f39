import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { Refreshed, SourceInput } from '@toolgate/contracts';
import type { Author, Change } from '../changes/config-changes';
import { NamedResources } from '../changes/resources/named-resources';
import { ResourceSupport } from '../changes/resources/resource-support';
import { Approvals } from '../runs/approvals/approvals';
import { acceptKnownDefinitions } from './catalog/accept-definitions';
import { dropDiscovery } from './drop-discovery';
import { OAuthGrants } from './oauth/oauth-grants';
import { sourcePolicy, type SourceConfig } from './open-source';
import { sourceKind } from './source-kind';
import { PIN_ROWS } from './tool-memory';

@Injectable()
export class Sources extends NamedResources<SourceInput, SourceConfig> {
  constructor(
    support: ResourceSupport,
    private readonly approvals: Approvals,
    private readonly grants: OAuthGrants,
  ) {
    super(sourceKind, support);
  }

  /** Makes every gateway list the source's tools afresh. */
  refresh(author: Author, label: string): Promise<Refreshed> {
    return this.support.changes.apply(author, async (change) => {
      await this.require(change.tx, change.tenant, label);
      await dropDiscovery(change, label);
      change.record({ action: 'refresh', kind: 'source', name: label });
      return { policy_revision: change.revision };
    });
  }

  protected override async changed(
    change: Change,
    label: string,
    before: SourceConfig | null,
    after: SourceConfig | null,
  ): Promise<void> {
    const { tx, tenant } = change;
    const differs = (...fields: (keyof SourceConfig)[]): boolean =>
      fields.some((field) => !isDeepStrictEqual(before?.[field], after?.[field]));
    if (differs('url', 'command', 'oauth', 'pin')) await dropDiscovery(change, label);
    if (!before) return;

    if (differs('url', 'command')) await this.approvals.expireForSource(tx, tenant, label);
    if (differs('url', 'oauth')) await this.grants.sourceChanged(tx, tenant, label, before, after);
    if (differs('url', 'command'))
      await tx.source.updateMany({ where: { tenant, name: label }, data: { listing: null } });
    if (after?.pin && !before.pin) {
      const row = await tx.source.findFirstOrThrow({ where: { tenant, name: label }, include: PIN_ROWS });
      await acceptKnownDefinitions(change, sourcePolicy(this.support.secretBox, row), row.pins);
    }
    if (differs('command')) await tx.stdioReport.deleteMany({ where: { tenant, source: label } });
  }
}
