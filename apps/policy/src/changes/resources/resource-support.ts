import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { ToolgateError } from '@toolgate/contracts';
import { Egress, EgressError } from '@toolgate/egress';
import { Database } from '../../platform/database/database';
import { SecretBox } from '../../platform/secrets/secret-box';
import { ConfigChanges } from '../config-changes';

/** How long saving waits for a name to resolve. */
const LOOKUP_MS = 2000;

/** The dependencies and checks that providers, sources and webhooks share. */
@Injectable()
export class ResourceSupport {
  constructor(
    readonly database: Database,
    readonly changes: ConfigChanges,
    readonly secretBox: SecretBox,
    private readonly egress: Egress,
  ) {}

  async egressOf(tenant: string): Promise<string[]> {
    return (await this.database.tenant.findUniqueOrThrow({ where: { name: tenant } })).egress;
  }

  /** Refuses early what a tenant's `egress` would refuse later. A name that does not resolve yet passes. */
  async requireReachable(entries: string[], param: string, url: string): Promise<void> {
    try {
      const judged = this.egress.check({ entries, setting: 'egress' }, url);
      await Promise.race([judged, sleep(LOOKUP_MS, undefined, { ref: false })]);
    } catch (error) {
      if (!(error instanceof EgressError)) throw error;
      if (error.kind === 'denied') throw new ToolgateError('egress_denied', `'${param}': ${error.message}`, { param });
    }
  }
}
