import { Injectable } from '@nestjs/common';
import { newId, type UserConnection } from '@toolgate/contracts';
import { canonicalJson } from '@toolgate/exact-json';
import type { Connection as ConnectionRow } from '../../../generated/client';
import { Database, type Transaction } from '../../../platform/database/database';
import { SecretBox } from '../../../platform/secrets/secret-box';
import { LEASE_SECONDS } from '../current-grant';
import { keyOf, type StoredSource } from '../oauth-sealing';
import { isUsable, type OAuthGrant } from '../protocol/oauth-grant';
import { OwnedRows } from './owned-rows';
import { ownerDigest, ownerView, type Owner } from './owner';

export interface StoredConnection {
  id: string;
  grant: OAuthGrant;
}

/** Users' grants, sealed. */
@Injectable()
export class ConnectionStore {
  private readonly rows: OwnedRows<OAuthGrant>;

  constructor(
    private readonly database: Database,
    box: SecretBox,
  ) {
    this.rows = new OwnedRows(box, 'connections');
  }

  /** Null also for one that was made under other settings than the source has. */
  async find(source: StoredSource, owner: Owner): Promise<StoredConnection | null> {
    const row = await this.database.connection.findFirst({ where: { ...keyOf(source), owner: ownerDigest(owner) } });
    const grant = row && this.grantOf(source, row);
    return grant && { id: row.id, grant };
  }

  grantOf(source: StoredSource, row: ConnectionRow): OAuthGrant | null {
    const { binding, value } = this.rows.read(row);
    return binding === source.binding ? value : null;
  }

  /** Replaces the owner's connection. The new id voids a renewal of the old grant that is under way. */
  async put(tx: Transaction, source: StoredSource, owner: Owner, grant: OAuthGrant): Promise<UserConnection> {
    const key = { ...keyOf(source), owner: ownerDigest(owner) };
    await tx.connection.deleteMany({ where: key });
    const names = { voucher: canonicalJson(owner.voucher), user: JSON.stringify(owner.user) };
    const sealed = this.rows.seal(source, key.owner, grant);
    return this.view(await tx.connection.create({ data: { id: newId('conn'), ...key, ...names, sealed } }));
  }

  /** The right to renew, or null while another holds it. Time is the database's, which all replicas share. */
  async claim(id: string): Promise<string | null> {
    const lease = newId('lease');
    const claimed = await this.database.$executeRaw`
      UPDATE connections SET lease = ${lease}, lease_until = now() + make_interval(secs => ${LEASE_SECONDS})
      WHERE id = ${id} AND (lease IS NULL OR lease_until < now())`;
    return claimed > 0 ? lease : null;
  }

  /** Ends a lease and stores what it gained. False, with nothing stored, if the lease or the connection is gone. */
  async release(source: StoredSource, owner: Owner, lease: string, renewed: OAuthGrant | null): Promise<boolean> {
    const digest = ownerDigest(owner);
    const { count } = await this.database.connection.updateMany({
      where: { ...keyOf(source), owner: digest, lease },
      data: { sealed: renewed ? this.rows.seal(source, digest, renewed) : undefined, lease: null, lease_until: null },
    });
    return count > 0;
  }

  view(row: ConnectionRow): UserConnection {
    const grant = this.rows.read(row).value;
    const owner = { voucher: JSON.parse(row.voucher) as Owner['voucher'], user: JSON.parse(row.user) as string };
    return {
      id: row.id,
      source: row.source,
      ...ownerView(owner),
      status: isUsable(grant) ? 'connected' : 'expired',
      scope: grant.tokens?.scope ?? grant.scope ?? null,
      missing_scope: grant.missingScope ?? null,
      created_at: row.created_at.toISOString(),
    };
  }
}
