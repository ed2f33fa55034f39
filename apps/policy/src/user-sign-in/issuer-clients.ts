import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { issuerScope, nameSchema, type IssuerPolicy } from '@toolgate/contracts';
import { Issuers } from '../issuers/issuers';
import { Database } from '../platform/database/database';
import type { OidcClient } from '../platform/identity/identity-providers';

/** An issuer at which Toolgate can sign users in, since it has a `client_id`. */
export interface IssuerClient {
  tenant: string;
  policy: IssuerPolicy;
  client: OidcClient;
  /** Changes when the issuer has other users, or Toolgate is another client there. */
  binding: string;
}

@Injectable()
export class IssuerClients {
  constructor(
    private readonly database: Database,
    private readonly issuers: Issuers,
  ) {}

  /** A tenant's issuers, by name. `tenant` may be any text; one that does not exist has none. */
  async of(tenant: string): Promise<{ clients: IssuerClient[]; others: IssuerPolicy[] }> {
    const where = { name: tenant, deleted_at: null };
    const isName = nameSchema.safeParse(tenant).success;
    const row = isName && (await this.database.tenant.findFirst({ where, select: { egress: true } }));
    const clients: IssuerClient[] = [];
    const others: IssuerPolicy[] = [];
    if (!row) return { clients, others };
    for (const { name, config } of await this.issuers.all(this.database, tenant)) {
      const { client_secret: clientSecret, ...settings } = config;
      const policy = { name, ...settings };
      const { issuer, client_id: clientId } = policy;
      if (clientId === null) others.push(policy);
      else {
        const client: OidcClient = {
          issuer,
          clientId,
          clientSecret,
          allow: { entries: row.egress, setting: 'egress' },
        };
        clients.push({ tenant, policy, client, binding: hash('sha256', issuerScope(policy) + clientId) });
      }
    }
    return { clients, others };
  }

  async find(tenant: string, name: string): Promise<IssuerClient | undefined> {
    return (await this.of(tenant)).clients.find(({ policy }) => policy.name === name);
  }
}
