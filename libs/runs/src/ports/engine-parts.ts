import type { GatewayEvent, Notices, RunStore } from '@toolgate/contracts';
import type { ModelGateway } from '@toolgate/providers';
import type { Logger, Span } from '@toolgate/telemetry';
import type { CallRequest, CallState, ToolRuntime } from '@toolgate/tool-call';

export interface EngineLimits {
  readonly maxRounds: number;
  readonly maxCallsPerRound: number;
  readonly leaseMs: number;
  /** How long a retry waits for the request that still works on its run. */
  readonly maxWaitMs: number;
  /** How long an outcome waits for its run's next commit before it is written alone. Default: half a second. */
  readonly outcomeDelayMs?: number;
}

/** Counts, times and traces. */
export interface EngineObserver {
  /** `parent` is a span, or a `traceparent`. */
  call(
    parent: Span | string | undefined,
    request: CallRequest,
    make: (request: CallRequest) => Promise<CallState>,
  ): Promise<CallState>;
}

/** For events that go to no journal. */
export interface EventWriter {
  /** Resolves once the events are durable. */
  write(events: readonly GatewayEvent[]): Promise<void>;
  /** For what has already happened. It never rejects, and goes on trying after a failure. */
  writeEventually(events: readonly GatewayEvent[]): Promise<void>;
}

/** What the engine stands on. */
export interface EngineParts {
  readonly store: RunStore;
  readonly notices: Notices;
  readonly audit: EventWriter;
  readonly tools: ToolRuntime;
  readonly models: ModelGateway;
  readonly observer: EngineObserver;
  readonly logger: Logger;
  readonly limits: EngineLimits;
}
