import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { newId } from '@toolgate/contracts';
import type { OAuthAttempt as AttemptRow } from '../../generated/client';
import { Database, type Transaction } from '../../platform/database/database';
import { SecretBox } from '../../platform/secrets/secret-box';
import { keyOf, SealedRows, type StoredSource } from './oauth-sealing';
import { OAuthStore } from './oauth-store';
import type { OAuthAttempt, OAuthGrant } from './protocol/oauth-grant';

/** How long the operator has to consent, and then again to confirm. */
const LIFETIME_MS = 10 * 60_000;

/** What an attempt holds until its callback comes, and after. */
type Stage = { version: 1; attempt: OAuthAttempt; returnUrl: string | undefined } | { version: 1; grant: OAuthGrant };

/** An attempt whose callback has come. */
export interface ReturnedAttempt {
  source: StoredSource;
  attempt: OAuthAttempt;
  memberId: string;
  returnUrl: string | undefined;
  /** Known only to the browser that came back. */
  confirmation: string;
}

const sha256 = (text: string): string => hash('sha256', text);
const newExpiry = (): Date => new Date(Date.now() + LIFETIME_MS);

/** Each source's one connection under way: first waiting for its callback, then for its confirmation. */
@Injectable()
export class OAuthAttempts {
  private readonly rows: SealedRows<Stage>;

  constructor(
    private readonly database: Database,
    private readonly store: OAuthStore,
    box: SecretBox,
  ) {
    this.rows = new SealedRows(box, 'oauth_attempts');
  }

  /** Replaces the source's earlier attempt, and resolves to when this one expires. */
  async begin(
    source: StoredSource,
    {
      attempt,
      state,
      memberId,
      returnUrl,
    }: Pick<ReturnedAttempt, 'attempt' | 'memberId' | 'returnUrl'> & { state: string },
  ): Promise<Date> {
    const data = {
      state_hash: sha256(state),
      confirmation_hash: null,
      member_id: memberId,
      sealed: this.rows.seal(source, { version: 1, attempt, returnUrl }),
      expires_at: newExpiry(),
    };
    await this.database.oAuthAttempt.deleteMany({ where: { expires_at: { lte: new Date() } } });
    await this.database.oAuthAttempt.upsert({
      where: { tenant_source: keyOf(source) },
      create: { ...keyOf(source), ...data },
      update: data,
    });
    return data.expires_at;
  }

  /** Spends a `state`. Null if it is unknown, spent, expired, or came back to another source's redirect URI. */
  async takeState(tenant: string, label: string, state: string): Promise<ReturnedAttempt | null> {
    const confirmation = newId('confirm');
    const [row] = await this.database.$queryRaw<AttemptRow[]>`
      UPDATE oauth_attempts SET state_hash = NULL, confirmation_hash = ${sha256(confirmation)}
      WHERE state_hash = ${sha256(state)} RETURNING *`;
    if (row?.tenant !== tenant || row.source !== label || row.expires_at <= new Date()) return null;
    const source = await this.store.source(tenant, label);
    const stage = this.rows.open(source, row.sealed);
    if (!stage || !('attempt' in stage)) return null;
    return { source, attempt: stage.attempt, returnUrl: stage.returnUrl, memberId: row.member_id, confirmation };
  }

  /** Keeps a grant, unused, for its confirmation. False if the attempt was replaced or destroyed meanwhile. */
  async storeGrant({ source, confirmation }: ReturnedAttempt, grant: OAuthGrant): Promise<boolean> {
    const { count } = await this.database.oAuthAttempt.updateMany({
      where: { ...keyOf(source), confirmation_hash: sha256(confirmation) },
      data: { sealed: this.rows.seal(source, { version: 1, grant }), expires_at: newExpiry() },
    });
    return count > 0;
  }

  /** Spends a confirmation, if `tx` commits. Null if it is unknown, spent or expired. */
  async takeConfirmation(
    tx: Transaction,
    source: StoredSource,
    confirmation: string,
  ): Promise<{ grant: OAuthGrant; memberId: string } | null> {
    const [row] = await tx.$queryRaw<AttemptRow[]>`
      DELETE FROM oauth_attempts
      WHERE tenant = ${source.tenant} AND source = ${source.label} AND confirmation_hash = ${sha256(confirmation)}
      RETURNING *`;
    if (!row || row.expires_at <= new Date()) return null;
    const stage = this.rows.open(source, row.sealed);
    return stage && 'grant' in stage ? { grant: stage.grant, memberId: row.member_id } : null;
  }
}
