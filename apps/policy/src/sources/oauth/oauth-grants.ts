import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { type Credentials, ToolgateError } from '@toolgate/contracts';
import { Egress } from '@toolgate/egress';
import { ConstantBackoff, handleWhen, retry } from 'cockatiel';
import type { Transaction } from '../../platform/database/database';
import { isOutage } from '../../platform/database/is-outage';
import type { SourceConfig } from '../open-source';
import { OAuthIssuers } from './oauth-issuers';
import type { StoredSource } from './oauth-sealing';
import { LEASE_SECONDS, OAuthStore } from './oauth-store';
import { OAuthClient } from './protocol/oauth-client';
import { type OAuthGrant, isPast, type RejectedToken, type Tokens } from './protocol/oauth-grant';

type TokenRequest = Parameters<Credentials['accessToken']>[0];
type AccessToken = Awaited<ReturnType<Credentials['accessToken']>>;

const POLL_MS = 100;
/** When a gateway should ask again about a token that is due for renewal and still works. */
const OVERDUE_MS = 5000;

/** Storing a renewed grant is retried, since a rotated refresh token exists nowhere else. */
const retryOnOutage = retry(handleWhen(isOutage), { maxAttempts: 5, backoff: new ConstantBackoff(1000) });

/** Gives out access tokens, and renews each once however many replicas ask. */
@Injectable()
export class OAuthGrants implements OnApplicationShutdown {
  private readonly pending = new Map<string, Promise<AccessToken>>();

  constructor(
    private readonly store: OAuthStore,
    private readonly issuers: OAuthIssuers,
    private readonly egress: Egress,
  ) {}

  /** `expires_at` is when to ask again, which is somewhat before the token stops working. */
  accessToken(request: TokenRequest): Promise<AccessToken> {
    const key = JSON.stringify(request);
    let answer = this.pending.get(key);
    if (!answer) {
      answer = this.tokens(request)
        .then(toAccessToken)
        .finally(() => this.pending.delete(key));
      this.pending.set(key, answer);
    }
    return answer;
  }

  client(source: StoredSource): OAuthClient {
    return new OAuthClient(this.egress, source, (issuer) => this.issuers.bind(source, issuer));
  }

  /** For a source whose URL or OAuth settings have changed, or that is being deleted. */
  async sourceChanged(
    tx: Transaction,
    tenant: string,
    label: string,
    before: SourceConfig,
    after: SourceConfig | null,
  ): Promise<void> {
    await this.drop(tx, tenant, label);
    await this.issuers.releaseIfReplaced(tx, { tenant, source: label }, before, after);
  }

  /** The secret stays bound to its issuer. */
  async drop(tx: Transaction, tenant: string, label: string): Promise<void> {
    await this.issuers.keepFromGrant(tx, tenant, label);
    await tx.oAuthGrant.deleteMany({ where: { tenant, source: label } });
    await tx.oAuthAttempt.deleteMany({ where: { tenant, source: label } });
  }

  async dropTenant(tx: Transaction, tenant: string): Promise<void> {
    await tx.oAuthGrant.deleteMany({ where: { tenant } });
    await tx.oAuthAttempt.deleteMany({ where: { tenant } });
    await tx.oAuthIssuer.deleteMany({ where: { tenant } });
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.allSettled(this.pending.values());
  }

  private async tokens({ tenant, label, url, rejected }: TokenRequest): Promise<Tokens> {
    // Long enough to outlast the lease of a replica that died.
    const deadline = Date.now() + (LEASE_SECONDS + 5) * 1000;
    do {
      const source = await this.store.source(tenant, label);
      // The asker's snapshot may be a moment old, and a token must reach only the URL that it is for.
      if (url !== undefined && url !== source.url) {
        throw new ToolgateError('oauth_failed', `Source '${label}' has just been given another URL. Try again`);
      }
      const client = this.client(source);
      const grant = await this.store.grant(source);
      if (!client.needsRenewal(grant, rejected)) return client.tokenOf(grant, rejected);

      const lease = await this.store.claim(source);
      if (lease) {
        const renewed = await this.renew(source, client, lease, rejected);
        if (renewed) return client.tokenOf(renewed, rejected);
      } else if (stillWorks(grant, rejected)) return client.tokenOf(grant, rejected);
      await sleep(POLL_MS);
    } while (Date.now() < deadline);
    throw new ToolgateError('oauth_failed', `OAuth for source '${label}' failed: its token is still being renewed`);
  }

  /** Null if the grant was dropped or replaced meanwhile. */
  private async renew(
    source: StoredSource,
    client: OAuthClient,
    lease: string,
    rejected: RejectedToken | null,
  ): Promise<OAuthGrant | null> {
    let current: OAuthGrant | null = null;
    let renewed: OAuthGrant | null = null;
    try {
      // The last holder of the lease may have finished since the first read.
      current = await this.store.grant(source);
      if (client.needsRenewal(current, rejected)) renewed = await client.renew(current, rejected);
    } catch (error) {
      if (!stillWorks(current, rejected)) {
        await this.store.release(source, lease, null);
        throw error;
      }
    }
    const held = await retryOnOutage.execute(() => this.store.release(source, lease, renewed));
    return held ? (renewed ?? current) : null;
  }
}

function stillWorks(grant: OAuthGrant | null, rejected: RejectedToken | null): boolean {
  return !!grant?.tokens && grant.tokens.access !== rejected?.token && !isPast(grant.tokens.expiresAt);
}

function toAccessToken({ access, renewAt, expiresAt }: Tokens): AccessToken {
  if (renewAt === null || expiresAt === null) return { token: access, expires_at: null };
  const until = isPast(renewAt) ? Math.min(expiresAt, Date.now() + OVERDUE_MS) : renewAt;
  return { token: access, expires_at: new Date(until).toISOString() };
}
