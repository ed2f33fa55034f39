import type { AuditWriter } from './audit-writer';
import { credentialsOperations, type Credentials } from './credentials';
import { mcpSignInOperations, type McpSignInPort } from './mcp-sign-in';
import { pauseStoreOperations, type PauseStore } from './pause-store';
import { policyFeedOperations, type Notices, type PolicyFeed } from './policy-feed';
import { runStoreOperations, type RunStore } from './run-store';
import { spendingOperations, type SpendingPort } from './spending';
import type { Storage } from './storage';
import { subscriptionsOperations, type SubscriptionsPort } from './subscriptions';
import { userConnectionsOperations, type UserConnectionsPort } from './user-connections';
import { userSignInOperations, type UserSignInPort } from './user-sign-in';

/** All that a gateway needs of the policy app. */
export interface PolicyPlane {
  feed: PolicyFeed;
  credentials: Credentials;
  runs: RunStore;
  pauses: PauseStore;
  spending: SpendingPort;
  userSignIn: UserSignInPort;
  mcpSignIn: McpSignInPort;
  userConnections: UserConnectionsPort;
  subscriptions: SubscriptionsPort;
  storage: Storage;
  audit: AuditWriter;
  notices: Notices;
}

/**
 * Between processes, each operation is `POST /internal/v1/{port}/{operation}` with the internal token as bearer.
 * The body is its input and the answer is `{ result }`, or `{ error: { code, message } }` with that code's status.
 * So is each of `storageOperations`, under the port `storage`. With `/each` added to the path, the body is a list of
 * inputs, and `result` the list of their answers.
 */
export const internalOperations = {
  feed: policyFeedOperations,
  credentials: credentialsOperations,
  runs: runStoreOperations,
  pauses: pauseStoreOperations,
  spending: spendingOperations,
  userSignIn: userSignInOperations,
  mcpSignIn: mcpSignInOperations,
  userConnections: userConnectionsOperations,
  subscriptions: subscriptionsOperations,
};
