import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import type { Credentials } from '@toolgate/contracts';
import { Egress } from '@toolgate/egress';
import type { Transaction } from '../../platform/database/database';
import type { SourceConfig } from '../open-source';
import { currentGrant, toAccessToken, type AccessToken, type GrantSlot } from './current-grant';
import { OAuthIssuers } from './oauth-issuers';
import { bindingOf, type StoredSource } from './oauth-sealing';
import { OAuthStore } from './oauth-store';
import { OAuthClient } from './protocol/oauth-client';
import { SharedWork } from './shared-work';

type TokenRequest = Parameters<Credentials['accessToken']>[0];

/** Gives out the access tokens that all of a tenant's callers share. */
@Injectable()
export class OAuthGrants implements OnApplicationShutdown {
  private readonly requests = new SharedWork<AccessToken>();

  constructor(
    private readonly store: OAuthStore,
    private readonly issuers: OAuthIssuers,
    private readonly egress: Egress,
  ) {}

  accessToken(request: TokenRequest): Promise<AccessToken> {
    return this.requests.run(request, async () => {
      const { slot, grant } = await currentGrant(request.label, () => this.slot(request), request.rejected);
      return toAccessToken(slot.client.tokenOf(grant, request.rejected));
    });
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
    // Users keep their connections when only the client's secret is replaced, so it stays bound to their server.
    if (after && bindingOf(before) === bindingOf(after)) return;
    await this.drop(tx, tenant, label);
    await this.issuers.releaseIfReplaced(tx, { tenant, source: label }, before, after);
  }

  /** The secret stays bound to its issuer. */
  async drop(tx: Transaction, tenant: string, label: string): Promise<void> {
    await this.issuers.keepFromGrant(tx, tenant, label);
    await tx.oAuthGrant.deleteMany({ where: { tenant, source: label } });
    await tx.oAuthAttempt.deleteMany({ where: { tenant, source: label } });
    await tx.connection.deleteMany({ where: { tenant, source: label } });
    await tx.connectionAttempt.deleteMany({ where: { tenant, source: label } });
  }

  async dropTenant(tx: Transaction, tenant: string): Promise<void> {
    await tx.oAuthGrant.deleteMany({ where: { tenant } });
    await tx.oAuthAttempt.deleteMany({ where: { tenant } });
    await tx.oAuthIssuer.deleteMany({ where: { tenant } });
    await tx.connection.deleteMany({ where: { tenant } });
    await tx.connectionAttempt.deleteMany({ where: { tenant } });
  }

  onApplicationShutdown(): Promise<void> {
    return this.requests.finish();
  }

  private async slot(request: TokenRequest): Promise<GrantSlot> {
    const { store } = this;
    const source = await store.sourceAsAsked(request, undefined);
    return {
      client: this.client(source),
      read: () => store.grant(source),
      claim: () => store.claim(source),
      release: (lease, renewed) => store.release(source, lease, renewed),
    };
  }
}
