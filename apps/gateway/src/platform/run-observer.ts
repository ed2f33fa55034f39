import { Inject, Injectable } from '@nestjs/common';
import { ToolgateError, type ProviderKind } from '@toolgate/contracts';
import type { ModelClient, ModelOperation, RoundFacts, RoundObserver, Route } from '@toolgate/providers';
import type { EngineObserver } from '@toolgate/runs';
import type { Logger, Recorder, Span, SpanEnding, Telemetry } from '@toolgate/telemetry';
import type { CallRequest, CallState } from '@toolgate/tool-call';
import { LOGGER, TELEMETRY } from './tokens';

/** Provider names in OpenTelemetry's GenAI conventions. */
const PROVIDER_NAMES: Record<ProviderKind, string> = {
  openai: 'openai',
  'openai-responses': 'openai',
  anthropic: 'anthropic',
  google: 'gcp.gemini',
};

/** Counts, times and traces model rounds and tool calls. */
@Injectable()
export class RunObserver implements EngineObserver, RoundObserver {
  private readonly rounds: Recorder;
  private readonly tokens: Recorder;
  private readonly calls: Recorder;

  constructor(
    @Inject(TELEMETRY) private readonly telemetry: Telemetry,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {
    const { metrics } = telemetry;
    this.rounds = metrics.timed('model_round', 'Model rounds', ['provider_kind', 'outcome']);
    this.tokens = metrics.counter('model_tokens', 'Tokens, as providers report them', ['provider_kind', 'type']);
    this.calls = metrics.timed('tool_call', 'Tool calls', ['decision', 'outcome']);
  }

  async round<T extends RoundFacts>(
    client: ModelClient,
    { provider: { kind }, model }: Route,
    operation: ModelOperation,
    ask: (headers: Record<string, string> | undefined) => Promise<T>,
  ): Promise<T> {
    const started = performance.now();
    const span = this.telemetry.tracing?.start('client', `${operation} ${model}`, client.span, {
      'gen_ai.operation.name': operation,
      'gen_ai.provider.name': PROVIDER_NAMES[kind],
      'gen_ai.request.model': model,
    });
    try {
      const round = await ask(span && { traceparent: span.traceparent });
      this.rounds(secondsSince(started), kind, 'ok');
      if (round.usage) {
        this.tokens(countable(round.usage.inputTokens), kind, 'input');
        this.tokens(countable(round.usage.outputTokens), kind, 'output');
      }
      span?.end(roundEnding(round));
      return round;
    } catch (error) {
      this.rounds(secondsSince(started), kind, client.signal.aborted ? 'cancelled' : 'error');
      span?.end({ error: codeOf(error) });
      throw error;
    }
  }

  /** The app hears nothing of a failure that a fallback makes up for, so the log does. */
  failed(tenant: string, { provider, model }: Route, { status, code }: ToolgateError): void {
    this.logger.warn({ tenant, provider: provider.name, model, status, code }, 'A provider was passed over');
  }

  async call(
    parent: Span | string | undefined,
    request: CallRequest,
    make: (request: CallRequest) => Promise<CallState>,
  ): Promise<CallState> {
    const started = performance.now();
    const span = this.telemetry.tracing?.start('client', 'tools/call', parent, {
      'gen_ai.operation.name': 'execute_tool',
      'mcp.method.name': 'tools/call',
    });
    try {
      const state = await make(span ? { ...request, traceparent: span.traceparent } : request);
      this.calls(secondsSince(started), state.summary.decision, state.summary.outcome);
      span?.end(callEnding(state));
      return state;
    } catch (error) {
      this.calls(secondsSince(started), 'none', 'interrupted');
      span?.end({ error: codeOf(error) });
      throw error;
    }
  }
}

function roundEnding({ model, finish, usage }: RoundFacts): SpanEnding {
  return {
    attributes: {
      'gen_ai.response.model': model,
      'gen_ai.response.finish_reasons': finish && [finish.replace('-', '_')],
      'gen_ai.usage.input_tokens': usage?.inputTokens,
      'gen_ai.usage.output_tokens': usage?.outputTokens,
    },
  };
}

function callEnding({ summary: { id, source, tool, decision, outcome } }: CallState): SpanEnding {
  // A tool name that matches no source is text from the model, so it stays out of traces.
  const known = source === null ? undefined : tool;
  return {
    name: known && `tools/call ${known}`,
    attributes: {
      'gen_ai.tool.name': known,
      'gen_ai.tool.call.id': id,
      'toolgate.source': source,
      'toolgate.decision': decision,
      'toolgate.outcome': outcome,
    },
    error: ['ok', 'not_run', 'input_required'].includes(outcome) ? undefined : outcome,
  };
}

/** A provider may report any number, and a counter throws on a negative or infinite one. */
function countable(tokens: number): number {
  return Number.isSafeInteger(tokens) && tokens > 0 ? tokens : 0;
}

function secondsSince(started: number): number {
  return (performance.now() - started) / 1000;
}

function codeOf(error: unknown): string {
  return error instanceof ToolgateError ? error.code : 'internal_error';
}
