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
import { McpFailure } from './mcp-failure';

const FAILURES_TO_TRIP = 5;
/** The pause doubles with each failed trial, up to this many times the first. */
const MAX_PAUSE_FACTOR = 6;

/** Spares requests the wait for a server that keeps failing. It never repeats anything. */
export class Breaker {
  private readonly policy: CircuitBreakerPolicy;

  constructor(pauseMs: number) {
    this.policy = circuitBreaker(handleWhen(isServerFault), {
      breaker: new ConsecutiveBreaker(FAILURES_TO_TRIP),
      halfOpenAfter: new ExponentialBackoff({
        initialDelay: pauseMs,
        maxDelay: pauseMs * MAX_PAUSE_FACTOR,
        generator: noJitterGenerator,
      }),
    });
  }

  async run<T>(work: () => Promise<T>): Promise<T> {
    // The policy would make others wait for its trial, however long that takes.
    if (this.policy.state === CircuitState.HalfOpen) throw this.refusal();
    try {
      return await this.policy.execute(work);
    } catch (error) {
      throw error instanceof BrokenCircuitError ? this.refusal() : error;
    }
  }

  private refusal(): McpFailure {
    const { message, step } = (this.policy.lastFailure as { error: McpFailure }).error;
    const refusal = `The server keeps failing, so it was not asked; it will be tried again shortly. Last failure: ${message}`;
    return new McpFailure(refusal, { kind: 'breaker', step, delivery: 'not_sent' });
  }
}

/** Refused credentials, a cancellation and an error for one call's arguments say nothing about the server's health. */
function isServerFault(error: unknown): boolean {
  if (!(error instanceof McpFailure)) return false;
  const { kind, code = 0, step } = error;
  if (kind === 'unreachable' || kind === 'timeout' || (kind === 'http' && code >= 500)) return true;
  return step !== 'call' && (kind === 'protocol' || kind === 'rpc' || kind === 'too_large');
}
