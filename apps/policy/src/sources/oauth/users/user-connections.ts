import { Inject, Injectable } from '@nestjs/common';
import type { Page, PageQuery, UserConnection, Voucher } from '@toolgate/contracts';
import { Egress } from '@toolgate/egress';
import { canonicalJson } from '@toolgate/exact-json';
import { LOGGER } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import { ConfigChanges, type Author, type Change } from '../../../changes/config-changes';
import type { Prisma } from '../../../generated/client';
import { Database, type Transaction } from '../../../platform/database/database';
import { notFound } from '../../../platform/http/not-found';
import { cursorPosition, toPage } from '../../../platform/http/paging';
import type { StoredSource } from '../oauth-sealing';
import { OAuthStore } from '../oauth-store';
import { oauthFailure } from '../protocol/oauth-failure';
import type { OAuthGrant } from '../protocol/oauth-grant';
import { revokeTokens } from '../protocol/revoke-tokens';
import { ConnectionStore } from './connection-store';
import { ownerDigest, type Owner } from './owner';

/** The author, in the audit log, of what a user or their app did. The event's payload says who that is. */
export const byUser = (tenant: string): Author => ({ tenant, member: '(user)' });

/** Each field that is given narrows the choice. */
export type ConnectionFilter = Partial<Owner> & { source?: string };

/** Makes, lists and ends connections. Each change is logged, and makes gateways ask again for users' tokens. */
@Injectable()
export class UserConnections {
  constructor(
    private readonly database: Database,
    private readonly changes: ConfigChanges,
    private readonly sources: OAuthStore,
    private readonly store: ConnectionStore,
    private readonly egress: Egress,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  /** `source` must have been read in the same change. */
  async add(change: Change, source: StoredSource, owner: Owner, grant: OAuthGrant): Promise<UserConnection> {
    const connection = await this.store.put(change.tx, source, owner, grant);
    const after = { ...connection, authorization_server: grant.server.issuer };
    change.record({ action: 'connect', kind: 'connection', name: source.label, after });
    return connection;
  }

  async list(tenant: string, filter: ConnectionFilter, query: PageQuery): Promise<Page<UserConnection>> {
    const rows = await this.database.connection.findMany({
      where: { ...chosen(tenant, filter), id: { gt: cursorPosition(query) } },
      orderBy: { id: 'asc' },
      take: query.limit + 1,
    });
    return toPage(
      rows,
      query,
      (row) => row.id,
      (row) => this.store.view(row),
    );
  }

  /** Destroys the tokens, and then asks the authorization server to revoke them. 404 unless `filter` covers it. */
  async revoke(author: Author, id: string, filter: ConnectionFilter = {}): Promise<void> {
    const { tenant } = author;
    const { source, grant } = await this.changes.apply(author, async (change) => {
      const where = { ...chosen(tenant, filter), id };
      if (!/^\w+$/.test(id) || (await change.tx.connection.count({ where })) === 0) throw notFound('connection', id);
      const row = await change.tx.connection.delete({ where: { id } });
      change.record({ action: 'revoke', kind: 'connection', name: row.source, before: this.store.view(row) });
      const source = await this.sources.source(tenant, row.source, change.tx);
      return { source, grant: this.store.grantOf(source, row) };
    });
    await this.tellServer(tenant, source, grant);
  }

  /**
   * Destroys a user's connections, and those under way, with no entry in the log. Call it in a change. After the commit,
   * call what it gives, which asks the authorization servers to revoke the tokens.
   */
  async eraseUser(
    tx: Transaction,
    tenant: string,
    user: string,
    vouchers: readonly Voucher[],
  ): Promise<() => Promise<unknown>> {
    const owners = vouchers.map((voucher) => ownerDigest({ voucher, user }));
    await tx.$executeRaw`DELETE FROM connection_attempts WHERE tenant = ${tenant} AND owner = ANY (${owners}::text[])`;
    const where = { ...chosen(tenant, { user }), NOT: { voucher: { startsWith: '{"member' } } };
    const ended: [StoredSource, OAuthGrant | null][] = [];
    for (const row of await tx.connection.findMany({ where })) {
      const source = await this.sources.source(tenant, row.source, tx);
      ended.push([source, this.store.grantOf(source, row)]);
    }
    await tx.connection.deleteMany({ where });
    return () => Promise.all(ended.map(([source, grant]) => this.tellServer(tenant, source, grant)));
  }

  private async tellServer(tenant: string, source: StoredSource, grant: OAuthGrant | null): Promise<void> {
    if (!grant) return;
    await revokeTokens(this.egress, source, grant).catch((error: unknown) => {
      const err = oauthFailure(source.label, error);
      this.logger.warn({ err, tenant }, 'A connection was destroyed, and its authorization server could not be told');
    });
  }
}

function chosen(tenant: string, { voucher, user, source }: ConnectionFilter): Prisma.ConnectionWhereInput {
  if (voucher && user !== undefined) return { tenant, source, owner: ownerDigest({ voucher, user }) };
  return { tenant, source, voucher: voucher && canonicalJson(voucher), user: user && JSON.stringify(user) };
}
