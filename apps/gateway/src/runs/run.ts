import { setMaxListeners } from 'node:events';
import { invalidField, ToolgateError, type ProviderPolicy } from '@toolgate/contracts';
import { addUsage, textOf, type Round, type RoundInput, type Turn, type Usage } from '@toolgate/conversation';
import type { Model } from '@toolgate/providers';
import {
  holdsFence,
  openToolset,
  type CallContext,
  type Caller,
  type CallState,
  type Toolset,
} from '@toolgate/tool-call';
import { runLoop, type LoopCall, type LoopPorts, type LoopResult } from '@toolgate/runs';
import type { Exchange } from '../http/exchange';
import type { Services } from '../open-services';
import type { Settings } from '../settings';
import { awaitDecision } from './await-decision';
import { callerOf, scopeOf } from './caller-of';
import { handedId, hidesSomething } from './handed-calls';
import type { Journal } from './journal';
import type { StartEntry } from './journal-state';
import { replayDeltas } from './replay-deltas';
import { restoreRounds } from './restore-rounds';
import { entryOf, RunLedger } from './run-ledger';
import type { RunListener, RunOutcome, RunRequest } from './run-request';

const MAX_PROMPT_CHARS = 16_384;

export interface RunParts {
  readonly services: Services;
  readonly settings: Settings;
  readonly exchange: Exchange;
  readonly request: RunRequest;
  readonly listener: RunListener;
  readonly provider: ProviderPolicy;
  readonly context: CallContext;
  readonly journal: Journal;
  /** Milliseconds for which the request may still wait. */
  mayWait(): number;
}

/** One request's pass over a run. It answers the loop from the journal where it can, and else does the work. */
export class Run implements LoopPorts {
  private readonly caller: Caller;
  private readonly ledger: RunLedger;
  private toolset: Toolset | undefined;
  private model: Model | undefined;
  private turns: readonly Turn[] = [];
  private cancellation: AbortSignal | undefined;

  constructor(private readonly parts: RunParts) {
    const { services, exchange, request, journal } = parts;
    const context = journal.state.start?.context ?? parts.context;
    this.caller = callerOf(services, exchange, {
      context,
      model: request.model.model,
      prompt: () => this.lastPrompt(),
    });
    this.ledger = new RunLedger(services, exchange, scopeOf(exchange, context));
    for (const { state } of journal.state.calls.values()) exchange.dispatched ||= state.summary.outcome !== 'not_run';
  }

  async perform(): Promise<RunOutcome> {
    const { request, listener, journal, exchange } = this.parts;
    try {
      const { start, prompt } = await this.prepare();
      const begun = { runId: journal.runId, created: start.created, labels: start.labels, tools: start.tools };
      listener.start?.(begun);
      const functions = new Set(request.functions.map(({ name }) => name));
      const result = await runLoop(
        prompt,
        { functions, maxCalls: request.maxCalls ?? Infinity, ...start },
        this,
        listener,
      );

      const restorable = request.hidesRounds && hidesSomething(result, request.model.dialect);
      const warnings = [...start.warnings, ...(await this.conclude(result, restorable))];
      return {
        warnings,
        ...begun,
        ...result,
        answered: journal.state.answered || start.created,
        usage: result.steps.reduce<Usage | undefined>((sum, { round }) => addUsage(sum, round?.usage), undefined),
        involvedMcp: request.sources.length > 0 || exchange.grant.key.attach.length > 0,
        handedId: (call) => (restorable ? handedId(journal.runId, result, call) : call.id),
      };
    } finally {
      this.toolset?.close();
      await this.ledger.flush();
    }
  }

  async round(step: number, input: RoundInput): Promise<Round> {
    const { services, request, listener, journal, exchange, provider } = this.parts;
    const { stream } = request.model;
    const recorded = journal.state.rounds.get(step);
    if (recorded) {
      if (stream) await replayDeltas(recorded, listener);
      return recorded;
    }
    exchange.signal.throwIfAborted();
    journal.assertHeld();
    // What the model is about to read shapes the conversation's later turns, wherever it came from.
    await this.caller.memory.saveTaint(exchange.grant.snapshot.rules);
    const round = await services.observer.round(exchange, provider, request.model.model, (headers) =>
      (this.model as Model).round(input, {
        headers,
        signal: exchange.signal,
        onDelta: stream ? listener.delta?.bind(listener) : undefined,
        onAccepted: () => listener.underWay?.(),
      }),
    );
    journal.add({ type: 'round', step, round, time: Math.floor(Date.now() / 1000) });
    return round;
  }

  async call(call: LoopCall): Promise<CallState> {
    const { step, part, refusal, appAnswer } = call;
    const { services, exchange, journal, request, listener } = this.parts;
    const recorded = journal.state.call(step, part.id);
    if (recorded?.state === 'settled') this.caller.memory.recall(recorded.facts);
    if (recorded && (recorded.state === 'settled' || journal.finished)) return recorded;

    // An answer may prove to be forged, which is a 400.
    if (request.model.stream && !appAnswer) listener.underWay?.();
    const approvalId = recorded?.approval.audience === 'approver' ? recorded.approval.id : undefined;
    const place = { journal, step, part: part.id };
    const state = await services.observer.call(
      exchange.span,
      this.toolset as Toolset,
      { name: part.name, arguments: part.arguments, refusal, appAnswer, approvalId, signal: this.callSignal() },
      this.ledger.forCall(place, () => listener.sending?.(call)),
    );
    if (journal.state.call(step, part.id)?.summary !== state.summary) journal.add(entryOf(place, state));
    // Stored at once: a run that was cut off while its other calls ran would ask anew, and pass over a rejection.
    if (state.state === 'held' && state.approval.audience === 'approver' && !approvalId) await journal.commit({});
    return state;
  }

  /** The lease is given up for the wait, so that a gateway that dies meanwhile holds nobody back. */
  async awaitApprovers(approvalIds: string[]): Promise<boolean> {
    const { services, exchange, journal, request, listener } = this.parts;
    if (this.parts.mayWait() <= 0) return false;
    if (request.model.stream) listener.underWay?.();
    await this.ledger.flush();
    await journal.release('awaiting_approval');
    const awaited = { scope: scopeOf(exchange, this.caller.context), runId: journal.runId, ids: approvalIds };
    if (!(await awaitDecision(services.plane, awaited, () => this.parts.mayWait()))) return false;
    exchange.signal.throwIfAborted();
    await journal.reopen();
    return true;
  }

  private async prepare(): Promise<{ start: StartEntry; prompt: ReturnType<RunRequest['prompt']> }> {
    const { services, settings, exchange, request, provider, journal } = this.parts;
    const frozen = journal.state.start;
    if (frozen && journal.finished) return { start: frozen, prompt: request.prompt(frozen.tools) };

    const toolset = await openToolset(services.tools, this.caller, request.sources, { frozen: frozen?.tools });
    this.toolset = toolset;
    const tools = frozen?.tools ?? toolset.tools;
    const definitions = tools.map(({ definition }) => definition);
    const taken = new Set(definitions.map(({ name }) => name));
    const clash = request.functions.find(({ name }) => taken.has(name));
    if (clash) throw invalidField('tools', `the function '${clash.name}' has the name of an MCP tool`);

    const { memory, context } = this.caller;
    const warnings = [...toolset.warnings];
    const prompt = request.prompt(tools);
    const scope = scopeOf(exchange, context);
    this.turns = await restoreRounds(prompt.turns, { store: services.plane.runs, scope, memory, warnings });
    if (request.facts) memory.recall(request.facts);
    if (tools.length > 0 && prompt.turns.some(isFenced)) memory.recall({ called: [], tainted: true });
    this.model = services.providers.open({
      provider,
      allow: { entries: exchange.grant.snapshot.egress, setting: 'egress' },
      request: request.model,
      tools: request.toolList?.(tools) ?? [...request.functions, ...definitions],
    });

    const start: StartEntry = frozen ?? {
      type: 'start',
      created: Math.floor(Date.now() / 1000),
      context,
      labels: toolset.labels,
      tools,
      warnings: [...warnings, ...this.model.warnings],
      maxRounds: settings.TOOLGATE_MAX_ROUNDS,
      maxCallsPerRound: settings.TOOLGATE_MAX_CALLS_PER_ROUND,
    };
    if (!frozen) journal.add(start);
    return { start, prompt: { ...prompt, turns: this.turns } };
  }

  /** Stores the end of the run, and returns warnings. An answer that is paid for outlives an outage of the store. */
  private async conclude({ status }: LoopResult, restorable: boolean): Promise<string[]> {
    const { journal } = this.parts;
    await this.ledger.flush();
    try {
      if (restorable) await journal.keep();
      await journal.release(status);
      return [];
    } catch (error) {
      if (status === 'awaiting_approval' || !(error instanceof ToolgateError) || error.status !== 503) throw error;
      return ['The end of this run could not be stored, so it may not be replayed or restored.'];
    }
  }

  /** A stored run finishes its dispatched calls when the client leaves; any other cancels them. */
  private callSignal(): AbortSignal | undefined {
    const { journal, exchange } = this.parts;
    if (journal.stored) return undefined;
    if (this.cancellation) return this.cancellation;
    const controller = new AbortController();
    setMaxListeners(0, controller.signal);
    exchange.signal.addEventListener('abort', () => journal.stored || controller.abort());
    return (this.cancellation = controller.signal);
  }

  private lastPrompt(): string | null {
    const turn = this.turns.findLast(({ role }) => role === 'user');
    return turn ? textOf(turn.parts).slice(0, MAX_PROMPT_CHARS) : null;
  }
}

/** Whether an untrusted result comes back in the app's own history. */
function isFenced({ parts }: Turn): boolean {
  return parts.some((part) => part.type === 'tool-result' && holdsFence(textOf(part.content)));
}
