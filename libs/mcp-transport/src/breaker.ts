import {
  BrokenCircuitError,
  circuitBreaker,
  CircuitState,
  ConsecutiveBreaker,
  ExponentialBackoff,
  handleWhen,
  noJitterGenerator,
  type CircuitBreakerPolicy,
} from 'cockatiel';
import { McpFailure, type FailureFacts, type FailureKind } from './mcp-failure';

const FAILURES_TO_TRIP = 5;
/** The pause doubles with each failed trial, up to this many times the first. */
const MAX_PAUSE_FACTOR = 6;

const CAUSES: Partial<Record<FailureKind, string>> = {
  unreachable: 'no connection',
  timeout: 'no answer in time',
  too_large: 'an answer that is too large',
  rpc: 'a JSON-RPC error',
};

/**
 * A circuit breaker for a tool, or a listing, that keeps failing. It never retries. A failure's message may quote one
 * caller's data, so later callers are told only its kind and status.
 */
export class Breaker {
  private readonly policy: CircuitBreakerPolicy;
  private readonly counted = new WeakSet<Error>();
  private readonly failedRounds = new Set<string>();
  private last: Omit<FailureFacts, 'delivery'> = { kind: 'unreachable', step: 'address' };

  constructor(
    private readonly subject: 'tool' | 'listing',
    pauseMs: number,
  ) {
    this.policy = circuitBreaker(
      handleWhen((error) => this.counted.has(error)),
      {
        breaker: new ConsecutiveBreaker(FAILURES_TO_TRIP),
        halfOpenAfter: new ExponentialBackoff({
          initialDelay: pauseMs,
          maxDelay: pauseMs * MAX_PAUSE_FACTOR,
          generator: noJitterGenerator,
        }),
      },
    );
  }

  /** Failures with the same `round` count once. */
  async run<T>(work: () => Promise<T>, round?: string): Promise<T> {
    // Fail at once during a trial. The library's breaker would make other callers wait for it, however long it takes.
    if (this.policy.state === CircuitState.HalfOpen) throw this.refusal();
    try {
      const result = await this.policy.execute(() => work().catch((error: unknown) => this.count(error, round)));
      if (this.failedRounds.size > 0) this.failedRounds.clear();
      return result;
    } catch (error) {
      throw error instanceof BrokenCircuitError ? this.refusal() : error;
    }
  }

  private count(error: unknown, round: string | undefined): never {
    if (!isServerFault(error)) throw error;
    // A failed trial always counts, since the library's breaker would take an uncounted one for a recovery.
    if (round !== undefined && this.policy.state === CircuitState.Closed) {
      if (this.failedRounds.has(round)) throw error;
      this.failedRounds.add(round);
    } else {
      this.failedRounds.clear();
    }
    this.counted.add(error);
    this.last = { kind: error.kind, step: error.step, code: error.code };
    throw error;
  }

  private refusal(): McpFailure {
    const { kind, step, code } = this.last;
    const cause = kind === 'http' ? `HTTP ${code}` : (CAUSES[kind] ?? 'an answer that makes no sense');
    const [who, what] = this.subject === 'tool' ? ['tool', 'called'] : ['server', 'asked'];
    const message = `The ${who} keeps failing (${cause}), so it was not ${what}; it will be tried again shortly.`;
    return new McpFailure(message, { kind: 'breaker', step, delivery: 'not_sent' });
  }
}

/** Refused credentials, a cancellation and an error for one call's arguments say nothing about the server's health. */
function isServerFault(error: unknown): error is McpFailure {
  if (!(error instanceof McpFailure)) return false;
  const { kind, code = 0, step } = error;
  if (kind === 'unreachable' || kind === 'timeout' || (kind === 'http' && code >= 500)) return true;
  return step !== 'call' && (kind === 'protocol' || kind === 'rpc' || kind === 'too_large');
}
