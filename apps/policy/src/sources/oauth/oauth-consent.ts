import { Inject, Injectable } from '@nestjs/common';
import {
  ALL_TENANTS,
  invalidField,
  newId,
  ToolgateError,
  userCredentialOf,
  type Member,
  type OAuthConnection,
  type OAuthStatus,
} from '@toolgate/contracts';
import { SETTINGS } from '@toolgate/server';
import { type Change, ConfigChanges } from '../../changes/config-changes';
import { authorOf } from '../../changes/current-author';
import { Memberships } from '../../platform/access/memberships';
import { GatewayAddress } from '../../platform/gateway-address';
import { notFound } from '../../platform/http/not-found';
import type { Settings } from '../../platform/settings';
import { OAuthAttempts, type ReturnedAttempt } from './oauth-attempts';
import { OAuthGrants } from './oauth-grants';
import { boundIssuerOf } from './oauth-issuers';
import type { StoredSource } from './oauth-sealing';
import { OAuthStore } from './oauth-store';
import { clientDocument, type ClientUrls } from './protocol/identify-client';
import type { AuthorizationResponse } from './protocol/oauth-client';
import { isPast, type OAuthGrant } from './protocol/oauth-grant';
import { userClientUrls } from './users/connect-links';
import { ConnectionStore } from './users/connection-store';
import { memberOwner } from './users/owner';
import { UserConnections } from './users/user-connections';

/**
 * What an operator does to a source's grant or, where each user connects, to a connection of their own. `origin` is
 * where they reached this app.
 */
@Injectable()
export class OAuthConsent {
  constructor(
    private readonly store: OAuthStore,
    private readonly attempts: OAuthAttempts,
    private readonly grants: OAuthGrants,
    private readonly connections: UserConnections,
    private readonly connectionStore: ConnectionStore,
    private readonly gateway: GatewayAddress,
    private readonly changes: ConfigChanges,
    private readonly memberships: Memberships,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {}

  async status(tenant: string, label: string, origin: string, member: Member): Promise<OAuthStatus> {
    const source = await this.store.source(tenant, label);
    const { grant_type } = source.oauth;
    const credential = userCredentialOf(source.oauth);
    const grant = await this.grantFor(source, member);
    const tokens = grant?.tokens;
    const refreshable = grant_type === 'client_credentials' || Boolean(tokens?.refresh);
    return {
      grant_type,
      per_user: credential !== undefined,
      status: !grant ? 'not_connected' : tokens && (refreshable || !isPast(tokens.expiresAt)) ? 'connected' : 'expired',
      issuer: grant?.server.issuer ?? null,
      bound_issuer: boundIssuerOf(source, grant),
      scope: tokens?.scope ?? grant?.scope ?? null,
      missing_scope: grant?.missingScope ?? null,
      expires_at: tokens?.expiresAt ? new Date(tokens.expiresAt).toISOString() : null,
      refreshable,
      redirect_uri: grant_type === 'authorization_code' ? this.urls(tenant, label, origin).redirectUri : null,
      user_redirect_uri:
        credential === 'connection' ? userClientUrls(this.gateway.publicUrl, tenant, label).redirectUri : null,
    };
  }

  /** The grant in use stays until the next is confirmed. An earlier URL for the source stops working. */
  async connect(
    tenant: string,
    label: string,
    { member, origin, returnUrl }: { member: Member; origin: string; returnUrl: string | undefined },
  ): Promise<OAuthConnection> {
    const source = await this.store.source(tenant, label);
    const { grant_type } = source.oauth;
    if (grant_type !== 'authorization_code') {
      const way = grant_type === 'client_credentials' ? 'client credentials, which need' : 'an exchange, which needs';
      throw new ToolgateError('conflict', `Source '${label}' uses ${way} no browser.`);
    }
    const state = newId('state');
    const client = this.grants.client(source);
    const { url, attempt } = await client.begin(
      await this.grantFor(source, member),
      this.urls(tenant, label, origin),
      state,
    );
    const expiry = await this.attempts.begin(source, { attempt, state, memberId: member.id, returnUrl });
    return { authorization_url: url, expires_at: expiry.toISOString() };
  }

  /**
   * Redeems the code at once, since it lasts only a moment. Anyone may have opened the authorization URL, so the grant
   * is not used until the member who began the connection shows the confirmation that this browser is given.
   */
  async callback(
    tenant: string,
    label: string,
    response: AuthorizationResponse & { state: string },
  ): Promise<Pick<ReturnedAttempt, 'confirmation' | 'returnUrl'>> {
    const returned = await this.attempts.takeState(tenant, label, response.state);
    if (!returned) throw invalidField('state', 'it is unknown, used or expired. Connect the source again.');
    if (!(await this.isOperator(returned.memberId, tenant))) {
      throw invalidField('state', 'the member who began this connection is not an operator. Connect the source again.');
    }
    const grant = await this.grants.client(returned.source).finish(returned.attempt, response);
    if (await this.attempts.storeGrant(returned, grant)) return returned;
    throw new ToolgateError('conflict', 'The source has changed. Connect it again.');
  }

  confirm(tenant: string, label: string, member: Member, confirmation: string): Promise<void> {
    return this.changes.apply(authorOf(member, tenant), async (change) => {
      const source = await this.store.source(tenant, label, change.tx);
      const confirmed = await this.attempts.takeConfirmation(change.tx, source, confirmation);
      if (!confirmed) throw invalidField('confirmation', 'it is unknown, used or expired. Connect the source again.');
      if (confirmed.memberId !== member.id) {
        throw new ToolgateError('forbidden', 'Only the member who began this connection may confirm it.');
      }
      const { grant } = confirmed;
      if (source.oauth.per_user) return void (await this.connections.add(change, source, memberOwner(member), grant));
      await this.store.putGrant(change.tx, source, grant);
      await recordNewIdentity(change, label, 'connect', { issuer: grant.server.issuer, scope: grant.scope ?? null });
    });
  }

  async disconnect(tenant: string, label: string, member: Member): Promise<void> {
    const author = authorOf(member, tenant);
    const perUser = await this.changes.apply(author, async (change) => {
      const source = await this.store.source(tenant, label, change.tx);
      if (userCredentialOf(source.oauth) === 'connection') return source;
      await this.grants.drop(change.tx, tenant, label);
      await recordNewIdentity(change, label, 'disconnect', null);
      return null;
    });
    const own = perUser && (await this.connectionStore.find(perUser, memberOwner(member)));
    if (own) await this.connections.revoke(author, own.id);
  }

  /** Answers alike for any name, so that this public route does not reveal which tenants and sources exist. */
  clientDocument(tenant: string, label: string): object {
    const document = clientDocument(this.urls(tenant, label, ''));
    if (!document) throw notFound('client metadata document', label);
    return document;
  }

  /** Whether a member still exists, has not expired, and may configure the tenant. */
  private async isOperator(id: string, tenant: string): Promise<boolean> {
    return (await this.memberships.grantsOf(id)).some(
      (grant) => ['admin', 'operator'].includes(grant.role) && [ALL_TENANTS, tenant].includes(grant.tenant),
    );
  }

  private async grantFor(source: StoredSource, member: Member): Promise<OAuthGrant | null> {
    if (!source.oauth.per_user) return this.store.grant(source);
    return (await this.connectionStore.find(source, memberOwner(member)))?.grant ?? null;
  }

  /** Each source has its own redirect URI, so one server cannot collect a code that was meant for another. */
  private urls(tenant: string, label: string, origin: string): ClientUrls {
    const publicUrl = this.settings.TOOLGATE_POLICY_PUBLIC_URL?.replace(/\/$/, '');
    const base = `${publicUrl ?? origin}/oauth/v1/${encodeURIComponent(tenant)}/${encodeURIComponent(label)}`;
    return {
      redirectUri: `${base}/callback`,
      metadataUrl: publicUrl?.startsWith('https:') ? `${base}/client.json` : null,
    };
  }
}

/** A new generation makes every gateway forget the source's token and tool list. */
async function recordNewIdentity(change: Change, name: string, action: string, after: object | null): Promise<void> {
  await change.tx.source.updateMany({ where: { tenant: change.tenant, name }, data: { generation: change.revision } });
  change.record({ action, kind: 'oauth', name, after });
}
