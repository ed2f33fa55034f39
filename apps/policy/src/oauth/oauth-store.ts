import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { newId, ToolgateError } from '@toolgate/contracts';
import { canonicalJson, type Json } from '@toolgate/exact-json';
import { Database, type Transaction } from '../database/database';
import type { OAuthAttempt } from '../generated/client';
import { notFound } from '../http/not-found';
import { SecretBox } from '../secrets/secret-box';
import { openSource } from '../sources/open-source';
import type { Attempt, Grant, OAuthSource } from './protocol/grant';

export interface StoredSource extends OAuthSource {
  tenant: string;
  /** A digest of the URL and OAuth settings. What was obtained under other ones is never used. */
  binding: string;
}

/** Longer than a refresh may take, so that no second replica spends the same refresh token. */
export const LEASE_SECONDS = 20;

const TABLES = ['oauth_grants', 'oauth_attempts'] as const;
type Table = (typeof TABLES)[number];

const sha256 = (text: string): string => hash('sha256', text);
const keyOf = ({ tenant, label }: StoredSource): { tenant: string; source: string } => ({ tenant, source: label });

/** Grants and attempts, sealed. No method keeps a transaction open. */
@Injectable()
export class OAuthStore {
  constructor(
    private readonly database: Database,
    private readonly box: SecretBox,
  ) {
    for (const table of TABLES) {
      box.register({
        table,
        column: 'sealed',
        key: ['tenant', 'source'],
        context: (row) => `${table}/${row.tenant}/${row.source}`,
      });
    }
  }

  async source(tenant: string, label: string, tx: Transaction = this.database): Promise<StoredSource> {
    const row = await tx.source.findUnique({
      where: { tenant_name: { tenant, name: label } },
      include: { owner: { select: { egress: true } } },
    });
    if (!row) throw notFound('source', label);
    const { url, oauth, headers } = openSource(this.box, row);
    if (!url || !oauth) throw new ToolgateError('conflict', `Source '${label}' has no 'oauth' settings.`);
    const allow = { entries: row.owner.egress, setting: 'egress' } as const;
    return {
      tenant,
      label,
      url,
      oauth,
      headers,
      allow,
      binding: sha256(canonicalJson([url, JSON.parse(JSON.stringify(oauth)) as Json])),
    };
  }

  async grant(source: StoredSource): Promise<Grant | null> {
    const row = await this.database.oAuthGrant.findUnique({ where: { tenant_source: keyOf(source) } });
    return row?.sealed ? this.open<Grant>('oauth_grants', source, row.sealed) : null;
  }

  /** Also ends any lease, so that a renewal of the grant before cannot overwrite this one. */
  async putGrant(tx: Transaction, source: StoredSource, grant: Grant): Promise<void> {
    const data = { sealed: this.seal('oauth_grants', source, grant), lease: null, lease_until: null };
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
  async release(source: StoredSource, lease: string, renewed: Grant | null): Promise<boolean> {
    const sealed = renewed ? this.seal('oauth_grants', source, renewed) : undefined;
    const { count } = await this.database.oAuthGrant.updateMany({
      where: { ...keyOf(source), lease },
      data: { sealed, lease: null, lease_until: null },
    });
    return count > 0;
  }

  async putAttempt(
    source: StoredSource,
    attempt: Attempt,
    given: { state: string; member: string; expires_at: Date },
  ): Promise<void> {
    const { state, ...rest } = given;
    const data = { ...rest, state_hash: sha256(state), sealed: this.seal('oauth_attempts', source, attempt) };
    await this.database.oAuthAttempt.upsert({
      where: { tenant_source: keyOf(source) },
      create: { ...keyOf(source), ...data },
      update: data,
    });
  }

  /** Spends a `state`. Null if it is unknown, spent, expired, or came back to another source's redirect URI. */
  async takeAttempt(
    tenant: string,
    label: string,
    state: string,
  ): Promise<{ source: StoredSource; attempt: Attempt; member: string } | null> {
    const [row] = await this.database.$queryRaw<OAuthAttempt[]>`
      DELETE FROM oauth_attempts WHERE state_hash = ${sha256(state)} RETURNING *`;
    if (row?.tenant !== tenant || row.source !== label || row.expires_at <= new Date()) return null;
    const source = await this.source(tenant, label);
    const attempt = this.open<Attempt>('oauth_attempts', source, row.sealed);
    return attempt && { source, attempt, member: row.member };
  }

  private seal(table: Table, { tenant, label, binding }: StoredSource, value: Grant | Attempt): string {
    return this.box.seal(JSON.stringify({ binding, value }), `${table}/${tenant}/${label}`);
  }

  private open<T>(table: Table, { tenant, label, binding }: StoredSource, sealed: string): T | null {
    const stored = JSON.parse(this.box.open(sealed, `${table}/${tenant}/${label}`)) as { binding: string; value: T };
    return stored.binding === binding ? stored.value : null;
  }
}
