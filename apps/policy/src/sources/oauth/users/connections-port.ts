import { Injectable } from '@nestjs/common';
import { ToolgateError, userCredentialOf, type UserConnectionsPort } from '@toolgate/contracts';
import { OAuthStore } from '../oauth-store';
import { clientDocument } from '../protocol/identify-client';
import { ConnectFlow } from './connect-flow';
import { ConnectLinks, userClientUrls } from './connect-links';
import { byUser, UserConnections } from './user-connections';

/** What gateways ask about connections, for users and their apps. */
@Injectable()
export class ConnectionsPort implements UserConnectionsPort {
  constructor(
    private readonly sources: OAuthStore,
    private readonly links: ConnectLinks,
    private readonly flow: ConnectFlow,
    private readonly connections: UserConnections,
  ) {}

  link: UserConnectionsPort['link'] = async ({ tenant, label, owner, return_url }) => {
    const source = await this.sources.source(tenant, label);
    if (userCredentialOf(source.oauth) === 'connection') return this.links.make(source, owner, return_url);
    throw new ToolgateError('conflict', `Source '${label}' is not one that users connect.`);
  };

  open: UserConnectionsPort['open'] = (input) => this.flow.open(input);

  callback: UserConnectionsPort['callback'] = (input) => this.flow.callback(input);

  confirm: UserConnectionsPort['confirm'] = (input) => this.flow.confirm(input);

  /** Answers alike for any name, so that it does not reveal which tenants and sources exist. */
  clientDocument: UserConnectionsPort['clientDocument'] = ({ gateway_url, tenant, label }) =>
    Promise.resolve(clientDocument(userClientUrls(gateway_url, tenant, label)));

  list: UserConnectionsPort['list'] = ({ tenant, owners, source, ...page }) =>
    this.connections.list(tenant, { ...owners, source }, page);

  revoke: UserConnectionsPort['revoke'] = async ({ tenant, owners, id }) => {
    await this.connections.revoke(byUser(tenant), id, owners);
    return null;
  };
}
