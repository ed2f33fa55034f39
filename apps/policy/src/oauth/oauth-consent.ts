import { Inject, Injectable } from '@nestjs/common';
import { invalidField, newId, type OAuthConnection, type OAuthStatus, ToolgateError } from '@toolgate/contracts';
import { Egress } from '@toolgate/egress';
import { type Author, type Change, ConfigChanges } from '../changes/config-changes';
import type { Settings } from '../core/settings';
import { SETTINGS } from '../core/tokens';
import { notFound } from '../http/not-found';
import { OAuthGrants } from './oauth-grants';
import { OAuthStore } from './oauth-store';
import { isPast } from './protocol/grant';
import { type AuthorizationResponse, clientMetadata, type ClientUrls, OAuthClient } from './protocol/oauth-client';

const ATTEMPT_LIFETIME_MS = 10 * 60_000;

/** What an operator does to a source's grant. `origin` is where they reached this app. */
@Injectable()
export class OAuthConsent {
  constructor(
    private readonly store: OAuthStore,
    private readonly grants: OAuthGrants,
    private readonly changes: ConfigChanges,
    private readonly egress: Egress,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {}

  async status(tenant: string, label: string, origin: string): Promise<OAuthStatus> {
    const source = await this.store.source(tenant, label);
    const { grant_type } = source.oauth;
    const grant = await this.store.grant(source);
    const tokens = grant?.tokens;
    const refreshable = grant_type === 'client_credentials' || Boolean(tokens?.refresh);
    return {
      grant_type,
      status: !grant ? 'not_connected' : tokens && (refreshable || !isPast(tokens.expiresAt)) ? 'connected' : 'expired',
      issuer: grant?.server.issuer ?? null,
      scope: tokens?.scope ?? grant?.scope ?? null,
      missing_scope: grant?.missingScope ?? null,
      expires_at: tokens?.expiresAt ? new Date(tokens.expiresAt).toISOString() : null,
      refreshable,
      redirect_uri: grant_type === 'authorization_code' ? this.urls(tenant, label, origin).redirectUri : null,
    };
  }

  /** The grant in use stays until the callback brings the next. An earlier URL for the source stops working. */
  async connect({ tenant, member }: Author, label: string, origin: string): Promise<OAuthConnection> {
    const source = await this.store.source(tenant, label);
    if (source.oauth.grant_type === 'client_credentials') {
      throw new ToolgateError('conflict', `Source '${label}' uses client credentials, which need no browser.`);
    }
    const state = newId('state');
    const client = new OAuthClient(this.egress, source);
    const { url, attempt } = await client.begin(
      await this.store.grant(source),
      this.urls(tenant, label, origin),
      state,
    );
    const expires_at = new Date(Date.now() + ATTEMPT_LIFETIME_MS);
    await this.store.putAttempt(source, attempt, { state, member, expires_at });
    return { authorization_url: url, expires_at: expires_at.toISOString() };
  }

  async callback(tenant: string, label: string, response: AuthorizationResponse & { state: string }): Promise<string> {
    const taken = await this.store.takeAttempt(tenant, label, response.state);
    if (!taken) throw invalidField('state', 'it is unknown, used or expired. Connect the source again.');
    const { source, attempt, member } = taken;
    const grant = await new OAuthClient(this.egress, source).finish(attempt, response);
    await this.changes.apply({ tenant, member }, async (change) => {
      const { binding } = await this.store.source(tenant, label, change.tx);
      if (binding !== source.binding) throw new ToolgateError('conflict', 'The source has changed. Connect it again.');
      await this.store.putGrant(change.tx, source, grant);
      await recordNewIdentity(change, label, 'connect', { issuer: grant.server.issuer, scope: grant.scope ?? null });
    });
    return `Source '${label}' is connected. You can close this page.\n`;
  }

  disconnect(author: Author, label: string): Promise<void> {
    return this.changes.apply(author, async (change) => {
      await this.store.source(author.tenant, label, change.tx);
      await this.grants.drop(change.tx, author.tenant, label);
      await recordNewIdentity(change, label, 'disconnect', null);
    });
  }

  /** The same for any name, so that this public route does not tell which tenants and sources exist. */
  clientDocument(tenant: string, label: string): object {
    const { redirectUri, metadataUrl } = this.urls(tenant, label, '');
    if (!metadataUrl) throw notFound('client metadata document', label);
    return { client_id: metadataUrl, ...clientMetadata(redirectUri), token_endpoint_auth_method: 'none' };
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
