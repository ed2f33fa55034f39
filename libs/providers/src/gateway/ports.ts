import type { Amount, ProviderPolicy, Spender, TokenCounts, ToolgateError } from '@toolgate/contracts';
import type { Answerer, Round } from '@toolgate/conversation';
import type { Span } from '@toolgate/telemetry';
import type { Policy } from '@toolgate/tool-call';

/** A provider, and the model that it is asked for. */
export interface Route {
  readonly provider: ProviderPolicy;
  readonly model: string;
  readonly fallback: boolean;
}

/** Whoever waits for a model's answer. */
export interface ModelClient {
  /** When the request arrived, on the monotonic clock. */
  readonly startedAt: number;
  /** Aborts when the client leaves before the reply is whole. */
  readonly signal: AbortSignal;
  readonly span: Span | undefined;
  /** Set before any of an answer is given out. Later rounds start with the same provider. */
  answeredBy?: Answerer;
  /** Set while a relayed request is put to a fallback of another kind as a run, which may then take no other route. */
  onlyRoute?: Route;
}

/** Who asks a model, under which policy. */
export interface ModelCaller {
  readonly policy: Policy;
  readonly user: string | null;
  readonly client: ModelClient;
  /** The run whose timeline shows the rounds. */
  readonly runId?: string;
}

/** What one request to a provider used. */
export interface Charge {
  readonly spender: Spender;
  readonly runId: string | undefined;
  readonly by: Answerer;
  readonly counts: TokenCounts;
  /** In nano-dollars. Null if the model has no price. */
  readonly cost: number | null;
  readonly estimated: boolean;
}

export interface Ledger {
  /**
   * Sets aside the most that a round may use, and gives the function that releases it. Rejects with `budget_exceeded`.
   * `revision` is that of the spender's snapshot.
   */
  reserve(spender: Spender, ceiling: Amount, revision: number, signal: AbortSignal): Promise<() => void>;
  /** Call it in the same tick as the release, so that the two are stored together. */
  charge(charge: Charge): void;
}

export type ModelOperation = 'chat' | 'embeddings';

/** What is traced of a round. A relayed round has only its usage. */
export type RoundFacts = Partial<Pick<Round, 'model' | 'finish' | 'usage'>>;

/** Counts, times and traces. */
export interface RoundObserver {
  /** `ask` is given the headers that carry the trace to the provider. */
  round<T extends RoundFacts>(
    client: ModelClient,
    route: Route,
    operation: ModelOperation,
    ask: (headers: Record<string, string> | undefined) => Promise<T>,
  ): Promise<T>;
  /** A provider failed, or a fallback could not be used, in a request that has more than one route. */
  failed(tenant: string, route: Route, error: ToolgateError): void;
}
