import { Injectable } from '@nestjs/common';
import {
  invalidField,
  issuerScope,
  newId,
  ToolgateError,
  type BrowserAnswer,
  type ConnectedUser,
  type UserConnection,
  type UserConnectionsPort,
  type Visit,
} from '@toolgate/contracts';
import { ConfigChanges } from '../../../changes/config-changes';
import { IssuerClients } from '../../../user-sign-in/issuer-clients';
import type { SignedInUser } from '../../../user-sign-in/signed-in-user';
import { UserSignIn } from '../../../user-sign-in/user-sign-in';
import { OAuthGrants } from '../oauth-grants';
import type { StoredSource } from '../oauth-sealing';
import { OAuthStore } from '../oauth-store';
import type { OAuthGrant } from '../protocol/oauth-grant';
import { ConnectAttempts } from './connect-attempts';
import { ConnectLinks, isLinkFor, linkIsOver, userClientUrls, type ConnectLink } from './connect-links';
import { confirmationAnswer, connectedAnswer } from './connect-pages';
import { ConnectionStore } from './connection-store';
import { KnownTerms } from './known-terms';
import { ownerDigest } from './owner';
import { byUser, UserConnections } from './user-connections';

const PURPOSE = 'connect';

/**
 * A user's way from a link to a connection. Anyone may open a link, so something has to show that whoever consents is
 * the link's user: a sign-in in the same browser, or else a confirmation that comes back in a request of that user's.
 */
@Injectable()
export class ConnectFlow implements Pick<UserConnectionsPort, 'open' | 'callback' | 'confirm'> {
  constructor(
    private readonly links: ConnectLinks,
    private readonly attempts: ConnectAttempts,
    private readonly terms: KnownTerms,
    private readonly sources: OAuthStore,
    private readonly grants: OAuthGrants,
    private readonly store: ConnectionStore,
    private readonly connections: UserConnections,
    private readonly changes: ConfigChanges,
    private readonly issuers: IssuerClients,
    private readonly signIn: UserSignIn,
  ) {
    signIn.onReturn(PURPOSE, {
      signedIn: (user, link, visit) => this.signedIn(user, JSON.parse(link) as ConnectLink, visit),
    });
  }

  open: UserConnectionsPort['open'] = async ({ visit, link: text }) => {
    const link = this.links.read(text);
    const source = await this.sourceOf(link);
    const { tenant, owner } = link;
    const { voucher } = owner;
    if ('issuer' in voucher && (await this.issuers.find(tenant, voucher.issuer))) {
      return this.signIn.begin(visit, { tenant, issuer: voucher.issuer, purpose: PURPOSE, data: JSON.stringify(link) });
    }
    return this.askConsent(source, link, visit, null);
  };

  callback: UserConnectionsPort['callback'] = async ({ visit, tenant, label, query }) => {
    const taken = await this.attempts.take(tenant, query.state ?? '');
    if (taken?.label !== label || !('attempt' in taken.stage)) throw linkIsOver();
    const { owner, attempt, browser, returnUrl } = taken.stage;
    if (browser !== null && browser !== visit.browser) {
      throw new ToolgateError('forbidden', 'This connection was begun in another browser. Nothing was connected.');
    }
    const source = await this.sources.source(tenant, label);
    if (source.binding !== taken.binding) throw sourceChanged();
    const grant = await this.grants.client(source).finish(attempt, query);
    if (browser !== null) return connectedAnswer(await this.connect(tenant, taken, owner, grant), returnUrl);

    const confirmation = newId('confirm');
    await this.attempts.keep(source, confirmation, { version: 1, owner, grant });
    return confirmationAnswer({ label, owner, confirmation }, returnUrl);
  };

  /** A confirmation that is shown for another user is spent all the same: the wrong person gave that consent. */
  confirm: UserConnectionsPort['confirm'] = async ({ tenant, owner, confirmation }) => {
    const taken = await this.attempts.take(tenant, confirmation);
    if (!taken || !('grant' in taken.stage)) {
      throw invalidField('confirmation', 'it is unknown, used or expired. Connect the source again.');
    }
    if (ownerDigest(taken.stage.owner) !== ownerDigest(owner)) {
      throw new ToolgateError('forbidden', 'The link was made for another user or key. Nothing was connected.');
    }
    return this.connect(tenant, taken, owner, taken.stage.grant);
  };

  private async signedIn({ issuer, user }: SignedInUser, link: ConnectLink, visit: Visit): Promise<BrowserAnswer> {
    const present = { voucher: { issuer: issuer.name, scope: issuerScope(issuer) }, user };
    if (ownerDigest(present) !== ownerDigest(link.owner)) {
      const problem = `This link was made for another user, and you are signed in as ${user}.`;
      throw new ToolgateError('forbidden', `${problem} Nothing was connected. Ask in the app for a link of your own.`);
    }
    return this.askConsent(await this.sourceOf(link), link, visit, visit.browser);
  }

  private async askConsent(
    source: StoredSource,
    { owner, returnUrl }: ConnectLink,
    visit: Visit,
    browser: string | null,
  ): Promise<BrowserAnswer> {
    const client = this.grants.client(source);
    const urls = userClientUrls(visit.gateway_url, source.tenant, source.label);
    const previous = (await this.store.find(source, owner))?.grant ?? null;
    const variant = [urls, previous?.server.issuer, previous?.scope, previous?.missingScope];
    const terms = await this.terms.of(source, variant, () => client.consentTerms(previous, urls));
    const state = newId('state');
    const { url, attempt } = client.beginWith(terms, urls, state);
    await this.attempts.keep(source, state, { version: 1, owner, attempt, browser, returnUrl });
    return { kind: 'redirect', location: url };
  }

  private connect(
    tenant: string,
    { label, binding }: { label: string; binding: string },
    owner: ConnectedUser,
    grant: OAuthGrant,
  ): Promise<UserConnection> {
    return this.changes.apply(byUser(tenant), async (change) => {
      const source = await this.sources.source(tenant, label, change.tx);
      if (source.binding !== binding) throw sourceChanged();
      return this.connections.add(change, source, owner, grant);
    });
  }

  private async sourceOf(link: ConnectLink): Promise<StoredSource> {
    const source = await this.sources.source(link.tenant, link.label);
    if (!isLinkFor(link, source)) throw sourceChanged();
    return source;
  }
}

function sourceChanged(): ToolgateError {
  return new ToolgateError('conflict', 'The source has changed. Ask again in the app for a new link.');
}
