import { internalOperations, storageOperations, type Operations, type Port, type RunScope } from '@toolgate/contracts';
import type { Logger } from '@toolgate/telemetry';
import { unavailable } from '../unavailable';
import { isRepeatable } from './is-repeatable';
import { SharedRequests, type PolicyRequest } from './shared-requests';
import { PolicyReplica, PROBE_DEADLINE_MS, ReplicaFailure } from './policy-replica';

const DEADLINE_MS = 5000;
const OTHER_DEADLINES_MS: Partial<Record<string, number>> = {
  'feed/changes': PROBE_DEADLINE_MS,
  // It may have to fetch and read a large document.
  'feed/apiTools': 120_000,
  // The policy app may have to ask an OAuth server.
  'credentials/accessToken': 30_000,
  'credentials/userToken': 30_000,
  'credentials/exchangeToken': 60_000,
  'userConnections/open': 60_000,
  'userConnections/callback': 30_000,
  'userConnections/revoke': 10_000,
  'userSignIn/callback': 60_000,
  'mcpSignIn/authorize': 15_000,
  'mcpSignIn/consent': 30_000,
  'mcpSignIn/token': 60_000,
};

/** What every turn asks for, and every open run. */
const SHARED = ['runs/adopt', 'runs/commit', 'runs/renew'];

/**
 * The policy app's operations over HTTP, spread over the replicas that are up. An operation that is not repeatable
 * goes to a second replica only if the first cannot have run it.
 */
export class PolicyClient {
  readonly feed = this.port('feed', internalOperations.feed);
  readonly credentials = this.port('credentials', internalOperations.credentials);
  readonly runs = this.port('runs', internalOperations.runs);
  readonly pauses = this.port('pauses', internalOperations.pauses);
  readonly spending = this.port('spending', internalOperations.spending);
  readonly userSignIn = this.port('userSignIn', internalOperations.userSignIn);
  readonly mcpSignIn = this.port('mcpSignIn', internalOperations.mcpSignIn);
  readonly userConnections = this.port('userConnections', internalOperations.userConnections);
  readonly subscriptions = this.port('subscriptions', internalOperations.subscriptions);
  readonly storage = this.port('storage', storageOperations, () => true);
  private readonly replicas: PolicyReplica[];
  private readonly shared = new SharedRequests((request) => this.send(request));
  private turn = 0;

  constructor(urls: readonly string[], token: string, logger: Logger) {
    this.replicas = urls.map((url) => new PolicyReplica(url, token, logger));
  }

  async close(): Promise<void> {
    await Promise.all(this.replicas.map((replica) => replica.close()));
  }

  private port<T extends Operations>(port: string, operations: T, repeatable = isRepeatable): Port<T> {
    const methods = Object.entries(operations).map(([name, { output }]) => [
      name,
      async (input: unknown) => {
        const parsed = output.safeParse(await this.call(`${port}/${name}`, input, repeatable));
        if (parsed.success) return parsed.data;
        throw unavailable('policy_unavailable', parsed.error);
      },
    ]);
    return Object.fromEntries(methods) as Port<T>;
  }

  private call(operation: string, input: unknown, repeatable: typeof isRepeatable): Promise<unknown> {
    // The steady poll finds out when a replica is back, so that no request has to.
    if (operation === 'feed/changes') {
      void Promise.allSettled(this.replicas.filter(({ up }) => !up).map((replica) => replica.probe()));
    }

    const request = { operation, body: JSON.stringify(input), repeatable: repeatable(operation, input) };
    if (!SHARED.includes(operation)) return this.send(request);
    return this.shared.send(request, (input as { scope: RunScope }).scope.tenant);
  }

  private async send({ operation, body, repeatable }: PolicyRequest): Promise<unknown> {
    const first = this.turn++ % this.replicas.length;
    let failure: ReplicaFailure | undefined;
    const untried = [...this.replicas.slice(first), ...this.replicas.slice(0, first)];
    while (untried.length > 0) {
      const replica = untried.find(({ up }) => up) ?? (await firstBack(untried));
      untried.splice(untried.indexOf(replica), 1);
      try {
        return await replica.call(operation, body, OTHER_DEADLINES_MS[operation] ?? DEADLINE_MS);
      } catch (error) {
        if (!(error instanceof ReplicaFailure)) throw error;
        failure = error;
        if (error.sent && !repeatable) break;
      }
    }
    throw unavailable('policy_unavailable', failure);
  }
}

/** A replica may have returned since the last poll, as one has when a rolling restart moves on to the next. */
function firstBack(replicas: readonly PolicyReplica[]): Promise<PolicyReplica> {
  return Promise.any(replicas.map((replica) => replica.probe().then(() => replica))).catch((error: AggregateError) => {
    throw unavailable('policy_unavailable', error.errors[0]);
  });
}
