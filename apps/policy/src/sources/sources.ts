import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { MergePatch, Refreshed, SourceInput } from '@toolgate/contracts';
import { isJsonObject } from '@toolgate/exact-json';
import type { Author, Change } from '../changes/config-changes';
import type { RequestAuthor } from '../changes/current-author';
import { NamedResources, type Reviewer, type Stored } from '../changes/resources/named-resources';
import { ResourceSupport } from '../changes/resources/resource-support';
import type { Transaction } from '../platform/database/database';
import type { Versioned } from '../platform/http/versioned';
import { Approvals } from '../runs/approvals/approvals';
import { acceptKnownDefinitions } from './catalog/accept-definitions';
import { dropDiscovery } from './drop-discovery';
import { OAuthGrants } from './oauth/oauth-grants';
import { sourcePolicy, type SourceConfig } from './open-source';
import { ApiDocuments } from './openapi/api-documents';
import { givenDocument } from './openapi/openapi-config';
import { StoredDocuments } from './openapi/stored-documents';
import { sourceKind } from './source-kind';
import { PIN_ROWS } from './tool-memory';

type RemovalListener = (change: Change, label: string) => Promise<void>;

@Injectable()
export class Sources extends NamedResources<SourceInput, SourceConfig> {
  private readonly removalListeners: RemovalListener[] = [];

  constructor(
    support: ResourceSupport,
    private readonly approvals: Approvals,
    private readonly grants: OAuthGrants,
    private readonly apiDocuments: ApiDocuments,
    private readonly storedDocuments: StoredDocuments,
  ) {
    super(sourceKind, support);
  }

  /** Has `listener` take part in the transaction that deletes a source. Call it from a constructor. */
  onRemoval(listener: RemovalListener): void {
    this.removalListeners.push(listener);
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

  /** A new document takes the place of the URL of the last. */
  override patch(
    author: RequestAuthor,
    label: string,
    patch: MergePatch,
    reviewer?: Reviewer<SourceInput, SourceConfig>,
  ): Promise<Versioned<object>> {
    const { openapi } = patch;
    const replaces = isJsonObject(openapi) && openapi['document'];
    return super.patch(author, label, replaces ? { ...patch, openapi: { url: null, ...openapi } } : patch, reviewer);
  }

  /** A new document must be one that can be read. */
  override async checkContent(
    tenant: string,
    input: SourceInput,
    previous: Stored<SourceConfig> | null,
  ): Promise<void> {
    const given = input.openapi && givenDocument(input.openapi);
    if (!given || given.sha256 === previous?.config.openapi?.sha256) return;
    const { url, headers } = sourceKind.withStoredSecrets(input, previous?.config ?? null);
    await this.apiDocuments.requireReadable({ tenant, url: url as string, headers }, given);
  }

  override async write(
    change: Change,
    label: string,
    input: SourceInput,
    previous: Stored<SourceConfig> | null,
  ): Promise<Stored<SourceConfig>> {
    const stored = await super.write(change, label, input, previous);
    if (stored.config.openapi?.sha256 !== previous?.config.openapi?.sha256) {
      await this.storedDocuments.replace(change.tx, change.tenant, label, givenDocument(input.openapi ?? {}));
    }
    return stored;
  }

  /** With its whole document, so that the export can be applied to another tenant. */
  override async exported(tx: Transaction, tenant: string, { name, config }: Stored<SourceConfig>): Promise<object> {
    const stored = config.openapi?.sha256 && (await this.storedDocuments.read(tx, tenant, name));
    return { ...sourceKind.view(config), ...(stored && { openapi: { document: stored.document } }) };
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
    // An API's tools leave out the parameters that its headers fill, and gateways cache them by generation alone.
    const reshaped = differs('openapi') || (after?.openapi && differs('headers', 'mask'));
    if (reshaped || differs('url', 'command', 'oauth', 'pin')) await dropDiscovery(change, label);
    if (!before) return;

    for (const listener of after ? [] : this.removalListeners) await listener(change, label);
    if (differs('url', 'command', 'openapi')) await this.approvals.expireForSource(tx, tenant, label);
    if (differs('url', 'oauth')) await this.grants.sourceChanged(tx, tenant, label, before, after);
    if (differs('url', 'command', 'openapi'))
      await tx.source.updateMany({ where: { tenant, name: label }, data: { listing: null } });
    if (after?.pin && !before.pin) {
      const row = await tx.source.findFirstOrThrow({ where: { tenant, name: label }, include: PIN_ROWS });
      await acceptKnownDefinitions(change, sourcePolicy(this.support.secretBox, row), row.pins);
    }
    if (differs('command')) await tx.stdioReport.deleteMany({ where: { tenant, source: label } });
  }
}
