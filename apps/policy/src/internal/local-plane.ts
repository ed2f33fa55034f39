import { Injectable } from '@nestjs/common';
import {
  internalOperations,
  storageOperations,
  type AuditWriter,
  type Credentials,
  type McpSignInPort,
  type Operations,
  type PauseStore,
  type PolicyFeed,
  type PolicyPlane,
  type Port,
  type RunStore,
  type SpendingPort,
  type Storage,
  type SubscriptionsPort,
  type UserConnectionsPort,
  type UserSignInPort,
} from '@toolgate/contracts';
import { AuditLog } from '../audit/log/audit-log';
import { AuthorizationServer } from '../mcp-sign-ins/authorization-server';
import { publicError } from '../platform/http/public-error';
import { NoticeBus } from '../platform/notice-bus';
import { SigningKeys } from '../platform/secrets/signing-keys';
import { Pauses } from '../runs/pauses';
import { RunStoreService } from '../runs/run-store.service';
import { OAuthGrants } from '../sources/oauth/oauth-grants';
import { ConnectionsPort } from '../sources/oauth/users/connections-port';
import { TokenExchanges } from '../sources/oauth/users/token-exchanges';
import { UserTokens } from '../sources/oauth/users/user-tokens';
import { SpendingReports } from '../spending/spending-reports';
import { UserSignIn } from '../user-sign-in/user-sign-in';
import { Feed } from './feed';
import { LocalStorage } from './local-storage';
import { Subscriptions } from './subscriptions';

export type Operation = (input: unknown) => Promise<unknown>;

/** What an embedded gateway calls directly and `/internal/v1` serves, so that both fail with the same errors. */
@Injectable()
export class LocalPlane implements PolicyPlane {
  readonly feed: PolicyFeed;
  readonly credentials: Credentials;
  readonly runs: RunStore;
  readonly pauses: PauseStore;
  readonly spending: SpendingPort;
  readonly userSignIn: UserSignInPort;
  readonly mcpSignIn: McpSignInPort;
  readonly userConnections: UserConnectionsPort;
  readonly subscriptions: SubscriptionsPort;
  readonly storage: Storage;
  readonly audit: AuditWriter;

  constructor(
    feed: Feed,
    grants: OAuthGrants,
    userTokens: UserTokens,
    exchanges: TokenExchanges,
    connections: ConnectionsPort,
    signingKeys: SigningKeys,
    runs: RunStoreService,
    pauses: Pauses,
    spending: SpendingReports,
    userSignIn: UserSignIn,
    authorizationServer: AuthorizationServer,
    subscriptions: Subscriptions,
    storage: LocalStorage,
    auditLog: AuditLog,
    readonly notices: NoticeBus,
  ) {
    this.feed = withPublicErrors(internalOperations.feed, feed);
    this.runs = withPublicErrors(internalOperations.runs, runs);
    this.pauses = withPublicErrors(internalOperations.pauses, pauses);
    this.spending = withPublicErrors(internalOperations.spending, spending);
    this.credentials = withPublicErrors(internalOperations.credentials, {
      accessToken: (input) => grants.accessToken(input),
      userToken: (input) => userTokens.userToken(input),
      exchangeToken: (input) => exchanges.exchange(input),
      contextKeys: () => signingKeys.contextKeys(),
    });
    this.userSignIn = withPublicErrors(internalOperations.userSignIn, userSignIn);
    this.mcpSignIn = withPublicErrors(internalOperations.mcpSignIn, authorizationServer);
    this.userConnections = withPublicErrors(internalOperations.userConnections, connections);
    this.subscriptions = withPublicErrors(internalOperations.subscriptions, subscriptions);
    this.storage = withPublicErrors(storageOperations, storage);
    this.audit = auditLog;
  }
}

function withPublicErrors<T extends Operations>(operations: T, port: Port<T>): Port<T> {
  const guard =
    (name: string): Operation =>
    async (input) => {
      try {
        return await (port[name] as Operation).call(port, input);
      } catch (error) {
        throw publicError(error);
      }
    };
  return Object.fromEntries(Object.keys(operations).map((name) => [name, guard(name)])) as Port<T>;
}
