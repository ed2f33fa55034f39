import { Inject, Injectable } from '@nestjs/common';
import type { IssuerPolicy, Snapshot } from '@toolgate/contracts';
import { Egress } from '@toolgate/egress';
import type { Logger } from '@toolgate/telemetry';
import { LRUCache } from 'lru-cache';
import { LOGGER } from '../../platform/tokens';
import { fetchKeys } from './fetch-keys';
import { KeySet, type FetchKeys } from './key-set';

const MAX_KEY_SETS = 10_000;

/** The keys of the issuers that this gateway has met. They outlive snapshots, and no two tenants share them. */
@Injectable()
export class IssuerKeys {
  private readonly sets = new LRUCache<string, KeySet>({ max: MAX_KEY_SETS });

  constructor(
    private readonly egress: Egress,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  of({ tenant, egress }: Snapshot, issuer: IssuerPolicy): { set: KeySet; fetch: FetchKeys } {
    const name = `${tenant} ${issuer.name} ${issuer.issuer} ${issuer.jwks_url}`;
    let set = this.sets.get(name);
    if (!set) this.sets.set(name, (set = new KeySet(this.reporter(tenant, issuer.name))));
    return { set, fetch: () => fetchKeys(this.egress, egress, issuer) };
  }

  private reporter(tenant: string, issuer: string): (error: unknown) => void {
    return (error) => {
      if (error === undefined) this.logger.info({ tenant, issuer }, "An issuer's keys can be fetched again");
      else this.logger.warn({ tenant, issuer, err: error }, "An issuer's keys cannot be fetched");
    };
  }
}
