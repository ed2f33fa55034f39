import { Injectable } from '@nestjs/common';
import { ALL_TENANTS, invalidField, ToolgateError } from '@toolgate/contracts';
import { Egress, egressEntryProblem, EgressError } from '@toolgate/egress';
import { Database } from '../../platform/database/database';
import { IdentityProviderError } from '../../platform/identity/identity-provider-error';
import { IdentityProviders } from '../../platform/identity/identity-providers';
import { clientOf, type SignInConfig } from './sign-in-config';

const ENDPOINTS = ['token_endpoint', 'jwks_uri', 'userinfo_endpoint'] as const;

/** Finds at the time of saving what would otherwise fail at someone's first sign-in. */
@Injectable()
export class SignInChecks {
  constructor(
    private readonly database: Database,
    private readonly providers: IdentityProviders,
    private readonly egress: Egress,
  ) {}

  /** Throws for what can never work. The provider is asked only about a new address, so its outage delays no other edit. */
  async warnings(draft: SignInConfig, stored: SignInConfig | null): Promise<string[]> {
    for (const [index, entry] of draft.egress.entries()) {
      const problem = egressEntryProblem(entry);
      if (problem) throw invalidField(`egress[${index}]`, problem);
    }
    const isMoved = draft.issuer !== stored?.issuer || draft.egress.join() !== stored.egress.join();
    return [...(isMoved ? await this.ofProvider(draft) : []), ...(await this.ofGrants(draft))];
  }

  private async ofProvider(config: SignInConfig): Promise<string[]> {
    const client = clientOf(config);
    const server = await this.providers.discover(client, true).catch((error: IdentityProviderError) => error);
    if (server instanceof IdentityProviderError) {
      const { code, problem } = server;
      if (code === 'egress_denied') throw new ToolgateError(code, `'issuer': ${problem}`, { param: 'issuer' });
      return [`Nobody can sign in until the issuer's OpenID configuration can be read: ${problem}.`];
    }
    const problems = ENDPOINTS.map(async (name) => {
      const url = server[name];
      if (typeof url !== 'string') return name === 'userinfo_endpoint' ? [] : [`The issuer names no ${name}.`];
      const error = await this.egress.check(client.allow, url).catch((error: unknown) => error);
      return error instanceof EgressError ? [`The issuer's ${name} cannot be reached: ${error.message}.`] : [];
    });
    return (await Promise.all(problems)).flat();
  }

  private async ofGrants({ grants }: SignInConfig): Promise<string[]> {
    if (grants.length === 0) return ['No group has a role, so nobody can sign in.'];
    const missing = new Set(grants.map(({ tenant }) => tenant));
    const where = { name: { in: [...missing] }, deleted_at: null };
    for (const { name } of await this.database.tenant.findMany({ where, select: { name: true } })) missing.delete(name);
    missing.delete(ALL_TENANTS);
    return [...missing].map((tenant) => `A grant names the tenant '${tenant}', which does not exist.`);
  }
}
