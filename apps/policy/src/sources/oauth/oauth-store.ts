import { Injectable } from '@nestjs/common';
import { hasOAuthSecret, newId, ToolgateError, userCredentialOf, type SourcePolicy } from '@toolgate/contracts';
import { Database, type Transaction } from '../../platform/database/database';
import { notFound } from '../../platform/http/not-found';
import { SecretBox } from '../../platform/secrets/secret-box';
import { openSource } from '../open-source';
import { LEASE_SECONDS } from './current-grant';
import { bindingOf, keyOf, SealedRows, type StoredSource } from './oauth-sealing';
import type { OAuthGrant } from './protocol/oauth-grant';

/** Sources and their grants, sealed. No method keeps a transaction open. */
@Injectable()
export class OAuthStore {
  private readonly grants: SealedRows<OAuthGrant>;

  constructor(
    private readonly database: Database,
    private readonly box: SecretBox,
  ) {
    this.grants = new SealedRows(box, 'oauth_grants');
  }

  async source(tenant: string, label: string, tx: Transaction = this.database): Promise<StoredSource> {
    const row = await tx.source.findUnique({
      where: { tenant_name: { tenant, name: label } },
      include: { owner: { select: { egress: true } } },
    });
    if (!row) throw notFound('source', label);
    const { url, oauth, headers, openapi } = openSource(this.box, row);
    if (!url || !oauth) throw new ToolgateError('conflict', `Source '${label}' has no 'oauth' settings.`);
    const allow = { entries: row.owner.egress, setting: 'egress' } as const;
    const bound = await tx.oAuthIssuer.findUnique({ where: { tenant_source: { tenant, source: label } } });
    return {
      tenant,
      label,
      url,
      oauth,
      headers,
      allow,
      isApi: openapi !== undefined,
      generation: row.generation,
      boundIssuer: hasOAuthSecret(oauth) ? bound?.issuer : undefined,
      binding: bindingOf({ url, oauth }),
    };
  }

  /** The asker's snapshot may be a moment old, and a token must reach only the URL and the users that it is for. */
  async sourceAsAsked(
    { tenant, label, url }: { tenant: string; label: string; url?: string },
    credential: SourcePolicy['user_credential'],
  ): Promise<StoredSource> {
    const source = await this.source(tenant, label);
    const isMoved = url !== undefined && url !== source.url;
    if (!isMoved && userCredentialOf(source.oauth) === credential) return source;
    const change = isMoved ? 'another URL' : 'another kind of credential';
    throw new ToolgateError('oauth_failed', `Source '${label}' has just been given ${change}. Try again`);
  }

  async grant(source: StoredSource): Promise<OAuthGrant | null> {
    const row = await this.database.oAuthGrant.findUnique({ where: { tenant_source: keyOf(source) } });
    return row?.sealed ? this.grants.open(source, row.sealed) : null;
  }

  /** The issuer of the stored grant, whatever settings it was obtained under. */
  async grantIssuer(tx: Transaction, tenant: string, label: string): Promise<string | null> {
    const row = await tx.oAuthGrant.findUnique({ where: { tenant_source: { tenant, source: label } } });
    return row?.sealed ? this.grants.read(tenant, label, row.sealed).value.server.issuer : null;
  }

  /** Also ends any lease, so that a renewal of the grant before cannot overwrite this one. */
  async putGrant(tx: Transaction, source: StoredSource, grant: OAuthGrant): Promise<void> {
    const data = { sealed: this.grants.seal(source, grant), lease: null, lease_until: null };
    await tx.oAuthGrant.upsert({
      where: { tenant_source: keyOf(source) },
      create: { ...keyOf(source), ...data },
      update: data,
    });
  }

  /** The right to renew, or null while another holds it. Time is the database's, which all replicas share. */
  async claim({ tenant, label }: StoredSource): Promise<string | null> {
    const lease = newId('lease');
    const claimed = await this.database.$executeRaw`
      INSERT INTO oauth_grants (tenant, source, lease, lease_until)
      VALUES (${tenant}, ${label}, ${lease}, now() + make_interval(secs => ${LEASE_SECONDS}))
      ON CONFLICT (tenant, source) DO UPDATE SET lease = excluded.lease, lease_until = excluded.lease_until
      WHERE oauth_grants.lease IS NULL OR oauth_grants.lease_until < now()`;
    return claimed > 0 ? lease : null;
  }

  /** Ends a lease and stores what it gained. False, with nothing stored, if the lease had been lost. */
  async release(source: StoredSource, lease: string, renewed: OAuthGrant | null): Promise<boolean> {
    const sealed = renewed ? this.grants.seal(source, renewed) : undefined;
    const { count } = await this.database.oAuthGrant.updateMany({
      where: { ...keyOf(source), lease },
      data: { sealed, lease: null, lease_until: null },
    });
    return count > 0;
  }
}
