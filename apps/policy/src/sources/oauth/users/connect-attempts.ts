import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { newId, type ConnectedUser } from '@toolgate/contracts';
import type { ConnectionAttempt as AttemptRow } from '../../../generated/client';
import { Database } from '../../../platform/database/database';
import { SecretBox } from '../../../platform/secrets/secret-box';
import { keyOf, type StoredSource } from '../oauth-sealing';
import type { OAuthAttempt, OAuthGrant } from '../protocol/oauth-grant';
import { OwnedRows } from './owned-rows';
import { ownerDigest } from './owner';

/** How long a user has to consent, and then the app to confirm. */
const LIFETIME_MS = 10 * 60_000;

/** For one user and source. A chat app's link preview begins one too, and must not end the user's own. */
const MAX_AT_ONCE = 10;

interface Consenting {
  attempt: OAuthAttempt;
  /** The browser in which the user signed in. Null if nobody did, and the connection has to be confirmed. */
  browser: string | null;
  returnUrl: string | null;
}

type Stage = { version: 1; owner: ConnectedUser } & (Consenting | { grant: OAuthGrant });

/** Users' connections under way: first waiting for a callback, then perhaps for a confirmation. */
@Injectable()
export class ConnectAttempts {
  private readonly rows: OwnedRows<Stage>;

  constructor(
    private readonly database: Database,
    box: SecretBox,
  ) {
    this.rows = new OwnedRows(box, 'connection_attempts');
  }

  /** Keeps a stage for whoever shows `secret`. */
  async keep(source: StoredSource, secret: string, stage: Stage): Promise<void> {
    const { tenant, label } = source;
    const owner = ownerDigest(stage.owner);
    const sealed = this.rows.seal(source, owner, stage);
    const expires_at = new Date(Date.now() + LIFETIME_MS);
    await this.database.connectionAttempt.create({
      data: { id: newId('attempt'), ...keyOf(source), owner, secret_hash: hash('sha256', secret), sealed, expires_at },
    });
    await this.database.$executeRaw`
      DELETE FROM connection_attempts WHERE id IN (
        SELECT id FROM connection_attempts WHERE expires_at <= ${new Date()} UNION ALL (
          SELECT id FROM connection_attempts WHERE tenant = ${tenant} AND owner = ${owner} AND source = ${label}
          ORDER BY expires_at DESC OFFSET ${MAX_AT_ONCE}))`;
  }

  /** Spends a secret. Null if it is unknown, spent, expired, or another tenant's. */
  async take(tenant: string, secret: string): Promise<{ label: string; binding: string; stage: Stage } | null> {
    const [row] = await this.database.$queryRaw<AttemptRow[]>`
      DELETE FROM connection_attempts WHERE secret_hash = ${hash('sha256', secret)} RETURNING *`;
    if (row?.tenant !== tenant || row.expires_at <= new Date()) return null;
    const { binding, value: stage } = this.rows.read(row);
    return { label: row.source, binding, stage };
  }
}
