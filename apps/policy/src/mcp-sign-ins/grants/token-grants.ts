import { hash } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import type { ClientRequest, OAuthAnswer } from '@toolgate/contracts';
import { SETTINGS } from '@toolgate/server';
import { hashToken } from '../../platform/access/bearer-token';
import { IdentityProviderError } from '../../platform/identity/identity-provider-error';
import { IdentityProviders } from '../../platform/identity/identity-providers';
import type { Settings } from '../../platform/settings';
import { IssuerClients, type IssuerClient } from '../../user-sign-in/issuer-clients';
import { Clients } from '../clients/clients';
import { OAuthRefusal } from '../oauth-refusal';
import { resourcePath } from '../resource-path';
import { askIssuerAgain } from './ask-issuer-again';
import { SignInStore, type Presented, type Vouched } from './sign-in-store';
import { signToken, type TokenKind } from './signed-tokens';

/** How long a sign-in lasts unused, if the issuer can be asked about the user at each refresh. */
const IDLE_MS = 30 * 24 * 3600_000;

type Tokens = OAuthAnswer['body'];

const invalidGrant = (message: string): OAuthRefusal => new OAuthRefusal('invalid_grant', message);

/** The token and revocation endpoints. */
@Injectable()
export class TokenGrants {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly clients: Clients,
    private readonly store: SignInStore,
    private readonly issuers: IssuerClients,
    private readonly providers: IdentityProviders,
  ) {}

  async grant(request: ClientRequest): Promise<Tokens> {
    const type = required(request, 'grant_type');
    if (type === 'authorization_code') return this.redeem(request);
    if (type === 'refresh_token') return this.refresh(request);
    throw new OAuthRefusal('unsupported_grant_type', 'Only authorization_code and refresh_token are granted.');
  }

  /** Any of a sign-in's tokens ends all of them. An unknown one is no error (RFC 7009). */
  async revoke(request: ClientRequest): Promise<Tokens> {
    const presented = await this.findOwn(request, 'token');
    if (presented && presented.token.kind !== 'code') await this.store.endOne(presented, 'client');
    return {};
  }

  /** A second use ends the sign-in only if it is right in all else, so that a code in a log cannot be used for that. */
  private async redeem(request: ClientRequest): Promise<Tokens> {
    const [code] = await this.require(request, 'code', 'code');
    const { row, secrets } = code;
    const { code_verifier: verifier = '', redirect_uri: redirectUri } = request.fields;
    if (!/^[\w.~-]{43,128}$/.test(verifier) || hash('sha256', verifier, 'base64url') !== secrets.challenge) {
      throw invalidGrant("The 'code_verifier' is missing or wrong.");
    }
    if (redirectUri === undefined ? secrets.namedRedirect : redirectUri !== row.redirect_uri) {
      throw invalidGrant("The 'redirect_uri' is not the one that the code was sent to.");
    }
    const endsAt = this.endOf(secrets, Infinity);
    if (await this.store.spendCode(code, endsAt)) return this.issue(code, endsAt);
    await this.store.endOne(code, 'code_reused');
    throw invalidGrant('The code has been used before, so its sign-in has ended.');
  }

  /** The token is spent first, so that the issuer's own refresh token is never sent twice at once. */
  private async refresh(request: ClientRequest): Promise<Tokens> {
    const [presented, issuer] = await this.require(request, 'refresh_token', 'refresh');
    const { generation } = presented.token;
    if (!(await this.store.move(presented, generation, generation + 1))) {
      await this.store.endOne(presented, 'refresh_token_reused');
      throw invalidGrant('The refresh token has been used before, so its sign-in has ended.');
    }
    let vouched: Vouched | null;
    try {
      vouched = await askIssuerAgain(this.providers, issuer, presented);
    } catch (error) {
      await this.store.move(presented, generation + 1, generation);
      if (!(error instanceof IdentityProviderError)) throw error;
      throw new OAuthRefusal('temporarily_unavailable', `${error.message} Try again.`);
    }
    if (!vouched) {
      await this.store.endOne(presented, 'issuer_refused');
      throw invalidGrant('The identity provider has ended this sign-in.');
    }
    const endsAt = this.endOf(vouched, presented.row.expires_at.getTime());
    if (await this.store.refreshed(presented, vouched, endsAt)) return this.issue(presented, endsAt);
    throw invalidGrant('The sign-in has ended.');
  }

  /** A sign-in that the issuer cannot be asked about is never extended past `limit`. */
  private endOf({ refreshToken }: Vouched, limit: number): Date {
    if (refreshToken) return new Date(Date.now() + IDLE_MS);
    return new Date(Math.min(limit, Date.now() + this.settings.TOOLGATE_MCP_SIGN_IN_SECONDS * 1000));
  }

  private issue({ token, row, secrets }: Presented, endsAt: Date): Tokens {
    const now = Date.now();
    const expiresAt = Math.floor(Math.min(now + this.settings.TOOLGATE_MCP_TOKEN_SECONDS * 1000, endsAt.getTime()));
    const next = { signIn: row.id, generation: token.generation + 1 };
    return {
      access_token: signToken({ ...next, kind: 'access', expiresAt }, secrets.key),
      token_type: 'Bearer',
      expires_in: Math.floor((expiresAt - now) / 1000),
      refresh_token: signToken({ ...next, kind: 'refresh', expiresAt: 0 }, secrets.key),
    };
  }

  private async require(request: ClientRequest, field: string, kind: TokenKind): Promise<[Presented, IssuerClient]> {
    const presented = await this.findOwn(request, field);
    const issuer = presented?.token.kind === kind && (await this.issuers.find(request.tenant, presented.row.issuer));
    if (!issuer || issuer.binding !== presented.row.binding) {
      throw invalidGrant(`The '${field}' is unknown, expired, revoked or another client's.`);
    }
    if (!coversResource(presented, request)) {
      throw new OAuthRefusal('invalid_target', "The 'resource' is not the one that the user allowed.");
    }
    return [presented, issuer];
  }

  private async findOwn(request: ClientRequest, field: string): Promise<Presented | undefined> {
    const clientHash = hashToken(await this.clients.authenticate(request));
    const presented = await this.store.find(required(request, field));
    return presented?.row.tenant === request.tenant && presented.row.client_hash === clientHash ? presented : undefined;
  }
}

function required({ fields }: ClientRequest, name: string): string {
  const value = fields[name];
  if (value === undefined) throw new OAuthRefusal('invalid_request', `The form has no '${name}'.`);
  return value;
}

/** Gateways with no public URL have an address each, and a client may go on naming the one where it began. */
function coversResource({ row, secrets }: Presented, { fields: { resource }, gateway_url }: ClientRequest): boolean {
  if (resource === undefined) return true;
  const path =
    resourcePath(resource, gateway_url, row.tenant) ?? resourcePath(resource, secrets.gatewayUrl, row.tenant);
  return path !== undefined && path === (row.resource ?? path);
}
