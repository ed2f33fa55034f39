import { Injectable } from '@nestjs/common';
import { ToolgateError, type McpSignInPort } from '@toolgate/contracts';
import { Database } from '../platform/database/database';
import { IssuerClients } from '../user-sign-in/issuer-clients';
import { Authorizations, type SignInIssuers } from './authorizations';
import { RegisteredClients } from './clients/registered-clients';
import { SignInStore } from './grants/sign-in-store';
import { splitToken } from './grants/signed-tokens';
import { TokenGrants } from './grants/token-grants';
import { oauthAnswer } from './oauth-refusal';

/** What gateways serve to MCP clients that sign in. */
@Injectable()
export class AuthorizationServer implements McpSignInPort {
  constructor(
    private readonly database: Database,
    private readonly issuers: IssuerClients,
    private readonly registered: RegisteredClients,
    private readonly authorizations: Authorizations,
    private readonly grants: TokenGrants,
    private readonly store: SignInStore,
  ) {}

  servers: McpSignInPort['servers'] = async ({ tenant }) => {
    const { clients, others } = await this.issuers.of(tenant);
    return { own: clients.length > 0, direct: [...new Set(others.map(({ issuer }) => issuer))] };
  };

  register: McpSignInPort['register'] = async ({ tenant, metadata }) => {
    await this.requireIssuers(tenant);
    return oauthAnswer(201, this.registered.register(tenant, metadata));
  };

  authorize: McpSignInPort['authorize'] = async (request) =>
    this.authorizations.ask(request, await this.requireIssuers(request.tenant));

  consent: McpSignInPort['consent'] = async (request) =>
    this.authorizations.decide(request, await this.requireIssuers(request.tenant));

  token: McpSignInPort['token'] = (request) => oauthAnswer(200, this.grants.grant(request));

  revoke: McpSignInPort['revoke'] = (request) => oauthAnswer(200, this.grants.revoke(request));

  /** The revision is read first, so that a revocation which the later reads miss is one that raises it. */
  readToken: McpSignInPort['readToken'] = async ({ token }) => {
    const parts = splitToken(token);
    if (parts?.kind !== 'access') return null;
    const [tenant] = await this.database.$queryRaw<{ revision: number }[]>`
      SELECT revision FROM tenants WHERE name = (SELECT tenant FROM mcp_sign_ins WHERE id = ${parts.signIn})`;
    const presented = tenant && (await this.store.find(token));
    if (!presented) return null;
    const { row, secrets } = presented;
    const found = await this.issuers.find(row.tenant, row.issuer);
    if (found?.binding !== row.binding) return null;
    return {
      tenant: row.tenant,
      revision: tenant.revision,
      issuer: found.policy,
      resource: row.resource,
      claims: JSON.stringify(secrets.claims),
      id_token: secrets.idToken,
      expires_at: parts.expiresAt,
    };
  };

  private async requireIssuers(tenant: string): Promise<SignInIssuers> {
    const [first, ...rest] = (await this.issuers.of(tenant)).clients;
    if (first) return [first, ...rest];
    throw new ToolgateError('not_found', "Nobody can sign in here: the tenant has no issuer with a 'client_id'.");
  }
}
