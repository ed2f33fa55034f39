import type { ModelPrice } from '@pydantic/genai-prices';
import { storableName, ToolgateError, type Amount, type Spender } from '@toolgate/contracts';
import type { Usage } from '@toolgate/conversation';
import { matchesAnyPattern } from '@toolgate/decision';
import { ProviderError } from '../provider-error';
import type { Ledger, ModelCaller, ModelOperation, RoundFacts, RoundObserver, Route } from './ports';
import { costOf, priceOf } from './prices';
import { countable, hourTokens, tokenCounts } from './token-counts';

/** What is reserved for the output of a request that sets no limit on it. */
const UNLIMITED_OUTPUT_TOKENS = 16_384;
/** A tokenizer may need twice the estimate, and a provider adds instructions of its own. */
const INPUT_FACTOR = 2;
const HIDDEN_INPUT_TOKENS = 1024;

/** What is known of a round before it is sent. */
export interface RoundSize {
  readonly operation: ModelOperation;
  /** An estimate. It is asked for only under a budget, or if the provider gives no count. */
  inputTokens(): number;
  /** These three are as the app wrote them. */
  readonly maxOutputTokens?: unknown;
  readonly choices?: unknown;
  readonly serviceTier?: unknown;
}

/** What has been seen of an answer. Whoever sends the round keeps it up to date, since the round may break off. */
export interface Progress {
  /** The provider has taken the round on. */
  accepted: boolean;
  /** An estimate of the output so far. */
  outputTokens: number;
  /** The provider's count, if one came before the end. */
  early?: Usage;
  /** Its final count, which may come before the round fails or the client leaves. */
  final?: Usage;
}

export type SendMetered<T> = (progress: Progress, trace: Record<string, string> | undefined) => Promise<T>;

/** Stands around each request to a model: it reserves under the caller's budgets, and charges what was used. */
export class Meter {
  constructor(
    private readonly ledger: Ledger,
    private readonly observer: RoundObserver,
  ) {}

  async round<T extends RoundFacts>(
    caller: ModelCaller,
    route: Route,
    size: RoundSize,
    send: SendMetered<T>,
  ): Promise<T> {
    const { policy, client, runId } = caller;
    const { snapshot, key } = policy;
    const arrived_at = Date.now() - (performance.now() - client.startedAt);
    const spender: Spender = {
      tenant: snapshot.tenant,
      key: key.name,
      user: storableName(caller.user ?? ''),
      arrived_at,
    };
    const price = await priceOf(snapshot, route, size.serviceTier);
    const budgets = snapshot.budgets.filter(({ keys }) => matchesAnyPattern(keys, key.name));
    const inMoney = price ? undefined : budgets.find(({ max_usd }) => max_usd !== null);
    if (inMoney) throw notPriced(route, inMoney.name);
    client.signal.throwIfAborted();
    const release =
      budgets.length > 0 &&
      (await this.ledger.reserve(spender, ceiling(size, price), snapshot.revision, client.signal));

    const progress: Progress = { accepted: false, outputTokens: 0 };
    const charge = (reported: Usage | undefined): void => {
      const usage = reported ?? estimate(size, progress);
      const counts = tokenCounts(usage);
      const cost = price && costOf(price, counts, hourTokens(usage, counts));
      const by = { provider: route.provider.name, model: storableName(route.model), fallback: route.fallback };
      this.ledger.charge({ spender, runId, by, counts, cost, estimated: !reported });
    };
    try {
      const round = await this.observer.round(client, route, size.operation, (trace) => send(progress, trace));
      if (round.usage || progress.accepted) charge(round.usage);
      return round;
    } catch (error) {
      if (client.signal.aborted || isBilled(error, progress)) charge(progress.final);
      throw error;
    } finally {
      if (release) release();
    }
  }
}

/** A provider bills an answer that it began, unless it reported an error in place of any output. */
function isBilled(error: unknown, { accepted, outputTokens }: Progress): boolean {
  return accepted && (outputTokens > 0 || !(error instanceof ProviderError && error.body));
}

function estimate(size: RoundSize, { early, outputTokens }: Progress): Partial<Usage> {
  if (early) return { ...early, outputTokens: Math.max(early.outputTokens, outputTokens) };
  return { inputTokens: size.inputTokens(), outputTokens };
}

function ceiling(size: RoundSize, price: ModelPrice | null): Amount {
  const inputTokens = size.inputTokens() * INPUT_FACTOR + HIDDEN_INPUT_TOKENS;
  const each = size.operation === 'chat' ? countable(size.maxOutputTokens) || UNLIMITED_OUTPUT_TOKENS : 0;
  const counts = tokenCounts({ inputTokens, outputTokens: each * (countable(size.choices) || 1) });
  return { tokens: counts.input_tokens + counts.output_tokens, cost: price ? costOf(price, counts) : 0 };
}

function notPriced({ model }: Route, budget: string): ToolgateError {
  const message =
    `The model '${model.slice(0, 200)}' has no price, so the budget '${budget}' cannot count it. ` +
    "An operator can give it one in the tenant's prices.";
  return new ToolgateError('model_not_priced', message, { param: 'model' });
}
