import { ToolgateError } from '@toolgate/contracts';
import { addUsage, callsOf, type Round, type RoundInput, type Turn, type Usage } from '@toolgate/conversation';
import { pickProvider, toolLimit, TooManyTools } from '@toolgate/providers';
import {
  isAsking,
  openToolset,
  scopeOf,
  sumFacts,
  type Caller,
  type CallState,
  type NamedTool,
  type Principal,
  type Toolset,
} from '@toolgate/tool-call';
import { handedId, hidesSomething } from '../history/handed-calls';
import { taintedAnswer } from '../history/history-digest';
import { withResults } from '../history/journal-turns';
import { lastPrompt } from '../history/last-prompt';
import { awaitingSentence, WaitingDigest } from '../history/waiting-reply';
import { CallRecorders } from '../journal/call-recorders';
import type { Journal } from '../journal/journal';
import { isWaiting, placeOf, waitingStatus, type StartEntry } from '../journal/journal-state';
import type { LoopCall, LoopPorts, LoopResult, Prompt } from '../loop/loop';
import { resultsTurn } from '../loop/results-turn';
import { runLoop } from '../loop/run-loop';
import type { Client } from '../ports/client';
import type { EngineParts } from '../ports/engine-parts';
import { awaitDecision, timeToWait } from './await-decision';
import { callInJournal } from './call-in-journal';
import { callerOf } from './caller-of';
import { deferredCalls } from './deferred-calls';
import { prepareRun, type PreparedRun } from './prepare-run';
import { replayDeltas } from './replay-deltas';
import type { RunListener, RunOptions, RunOutcome, RunRequest } from './run-request';
import { Transcript } from './transcript';

export interface RunParts {
  readonly principal: Principal;
  readonly request: RunRequest;
  readonly options: RunOptions;
  readonly client: Client;
  readonly listener: RunListener;
  readonly journal: Journal;
  readonly involvesMcp: boolean;
}

/** One request's pass over a run. It answers the loop from the journal where it can, and else does the work. */
export class Run implements LoopPorts {
  private readonly caller: Caller;
  private readonly recorders: CallRecorders;
  /** The places of the calls that this request has made, or has counted in `run` while they wait for the user. */
  private readonly counted = new Set<string>();
  private readonly transcript: Transcript;
  /** A replay has neither of these. */
  private toolset: Toolset | undefined;
  private prepared: PreparedRun | undefined;

  constructor(
    private readonly engine: EngineParts,
    private readonly parts: RunParts,
  ) {
    const { principal, request, options, client, journal } = parts;
    const context = journal.state.start?.context ?? options.context;
    this.transcript = new Transcript(engine, principal, context, {
      history: () => this.prepared?.history() ?? [],
      toolOf: (name) => this.toolset?.toolOf(name),
    });
    this.caller = callerOf(engine.store, principal, {
      runId: journal.runId,
      context,
      model: request.model.model,
      prompt: () => lastPrompt(this.prepared?.prompt.turns ?? []),
      transcript: this.transcript.read,
    });
    this.recorders = new CallRecorders(engine, client, scopeOf(principal), context.conversation);
    client.dispatched ||= journal.state.states().some(({ summary }) => summary.outcome !== 'not_run');
  }

  async perform(): Promise<RunOutcome> {
    const { request, listener, journal, involvesMcp } = this.parts;
    try {
      const { start, prompt } = await this.prepare();
      const toolNamed = (name: string): NamedTool | undefined =>
        journal.state.namedTools().find(({ definition }) => definition.name === name);
      const begun = {
        runId: journal.runId,
        created: start.created,
        labels: start.labels,
        tools: start.tools,
        toolNamed,
      };
      listener.start?.(begun);
      const functions = new Set(request.functions.map(({ name }) => name));
      const rules = { functions, maxCalls: request.maxCalls ?? Infinity, ...start };
      const result = await runLoop(prompt, rules, this, listener);

      const restorable = request.hidesRounds && hidesSomething(result, request.model.dialect);
      const ofRounds = new Set(result.steps.flatMap(({ round }) => round?.warnings ?? []));
      const warnings = [...start.warnings, ...ofRounds, ...(await this.conclude(result, restorable))];
      return {
        warnings,
        ...begun,
        ...result,
        answered: journal.state.answered || start.created,
        usage: result.steps.reduce<Usage | undefined>((sum, { round }) => addUsage(sum, round?.usage), undefined),
        involvedMcp: involvesMcp,
        earlierCalls: start.earlierCalls ?? [],
        earlierAsking: start.earlierAsking ?? [],
        waitingText: isWaiting(result.status) ? awaitingSentence(journal.runId, result.steps) : undefined,
        facts: sumFacts([...(start.inherited ? [start.inherited] : []), journal.state.facts()]),
        handedId: (call) => (restorable ? handedId(journal.runId, result, call) : call.id),
      };
    } finally {
      this.toolset?.close();
      if (this.prepared) await this.transcript.save(() => this.lastRound());
      await this.recorders.flush();
    }
  }

  async round(step: number, input: RoundInput): Promise<Round> {
    const { request, listener, journal, client } = this.parts;
    const { stream } = request.model;
    if (this.prepared) this.transcript.beginRound(input.turns.slice(this.prepared.prompt.turns.length));
    const recorded = journal.state.rounds.get(step);
    if (recorded) {
      client.answeredBy = recorded.by;
      if (stream) await replayDeltas(recorded, listener);
      return recorded;
    }
    client.signal.throwIfAborted();
    // What the model is about to read shapes the conversation's later turns, wherever it came from.
    await this.caller.memory.saveTaint();
    const round = await this.askModel(input);
    const deferred = deferredCalls(callsOf(round.turn), this.toolset as Toolset, journal.state.namedTools());
    journal.add({ type: 'round', step, round, time: Math.floor(Date.now() / 1000), deferred });
    return round;
  }

  /** A call that has been sent is not cancelled when the client leaves: its retry will want the result. */
  async call(call: LoopCall): Promise<CallState> {
    const { step, part, appAnswer } = call;
    const { client, journal, request, listener } = this.parts;
    const recorded = journal.state.call(step, part.id);
    const place = placeOf({ step, part: part.id });
    if (recorded?.state === 'settled' || (recorded && isAsking(recorded) && !this.counted.has(place))) {
      this.caller.memory.add(recorded.facts);
    }
    this.counted.add(place);
    if (recorded && (recorded.state === 'settled' || journal.finished)) return recorded;

    // Do not open the stream for an app's answer yet. An unknown approval id must still be able to answer HTTP 400.
    if (request.model.stream && !appAnswer) listener.underWay?.();
    const { observer } = this.engine;
    const calling = {
      observer,
      span: client.span,
      toolset: this.toolset as Toolset,
      recorders: this.recorders,
      journal,
    };
    const refusal = call.refusal ?? (recorded ? undefined : this.prepared?.refusalOf(part));
    return callInJournal(calling, { ...call, refusal }, () => listener.sending?.(call));
  }

  /** The lease is given up for the wait, so that a gateway that dies meanwhile holds nobody back. */
  async awaitHeld(states: readonly CallState[]): Promise<boolean> {
    const { principal, options, client, journal, request, listener } = this.parts;
    const mayWait = (): number => timeToWait(principal, client, options.waitUntil);
    if (mayWait() <= 0) return false;
    if (request.model.stream) listener.underWay?.();
    await this.recorders.flush();
    await journal.release(waitingStatus(states) ?? 'awaiting_approval');
    const awaited = { scope: scopeOf(principal), runId: journal.runId, states };
    const decided = await awaitDecision(this.engine, awaited, mayWait);
    if (!decided) return false;
    client.signal.throwIfAborted();
    await journal.claim({ runId: journal.runId }, options.waitUntil);
    return true;
  }

  /** A provider that refuses the number of tools is asked again with more of them deferred. */
  private async askModel(wanted: RoundInput): Promise<Round> {
    const { principal, request, listener, client, journal } = this.parts;
    const { start, offer, modelUnder } = this.prepared as PreparedRun;
    const { model: name, stream } = request.model;
    const policy = await principal.policy();
    offer.fitTo(toolLimit(policy, name));
    const { tools, input } = offer.round(wanted);
    const model = modelUnder(policy, tools);
    journal.assertHeld();
    try {
      const answer = await model.round(input, {
        afterCall: client.dispatched,
        onDelta: stream ? listener.delta?.bind(listener) : undefined,
        onAccepted: () => listener.underWay?.(),
      });
      const round = { ...answer, by: client.answeredBy };
      const later = [...offer.warnings, ...model.warnings].filter((warning) => !start.warnings.includes(warning));
      return later.length > 0 ? { ...round, warnings: [...later, ...(round.warnings ?? [])] } : round;
    } catch (error) {
      if (error instanceof TooManyTools && offer.fitTo(toolLimit(policy, name))) return this.askModel(wanted);
      throw error;
    }
  }

  private async prepare(): Promise<{ start: StartEntry; prompt: Prompt }> {
    const { principal, request, journal } = this.parts;
    const { caller } = this;
    const frozen = journal.state.start;
    if (frozen && journal.finished) return { start: frozen, prompt: request.prompt(frozen.tools) };

    // An unknown model is refused before any server is contacted.
    pickProvider(await principal.policy(), request.model.model);
    const toolset = await openToolset(this.engine.tools, caller, request.sources, {
      frozen: frozen && journal.state.namedTools(),
      search: request.search,
    });
    this.toolset = toolset;
    this.prepared = await prepareRun(this.engine, { ...this.parts, caller, toolset });
    caller.memory.add(this.prepared.facts);
    if (!frozen) journal.begin(this.prepared.start, this.prepared.digest?.ofNoAnswer());
    return this.prepared;
  }

  private lastRound(): Turn[] {
    const { state } = this.parts.journal;
    const round = state.rounds.get(state.rounds.size);
    return round ? withResults(state, state.rounds.size, round, new Set()) : [];
  }

  /** Stores the end of the run, and returns warnings. An answer that is paid for outlives an outage of the store. */
  private async conclude(result: LoopResult, restorable: boolean): Promise<string[]> {
    const { journal } = this.parts;
    await this.recorders.flush();
    // The calls of a run that the store has not heard of are searches, whose finds the next turn is offered.
    const wanted = journal.isNew && (restorable || journal.state.calls.size > 0 || this.prepared?.mustBeKept === true);
    if (!journal.isHeld && !wanted) return [];
    try {
      await journal.release(result.status, this.answers(result));
      return [];
    } catch (error) {
      const mayGoOn = !isWaiting(result.status) && error instanceof ToolgateError && error.status === 503;
      if (!mayGoOn) throw error;
      return ['The end of this run could not be stored, so it may not be replayed or restored.'];
    }
  }

  /** The digests by which the next turn finds this run. */
  private answers(result: LoopResult): string[] {
    const { journal } = this.parts;
    const { digest, prompt } = this.prepared as PreparedRun;
    if (!digest) return [];
    const [first] = result.steps;
    // In the app's history, the results of the calls that it has just approved come before this run's answer.
    if (prompt.answered && first) for (const turn of [resultsTurn(first), ...prompt.answered.then]) digest.add(turn);
    const answers = digest.ofRun(journal.runId, result);
    if (journal.state.facts().tainted) answers.push(...answers.map(taintedAnswer));
    if (!isWaiting(result.status)) return answers;
    const waiting = new WaitingDigest(this.caller.context);
    for (const turn of [...prompt.turns, ...(prompt.answered?.then ?? [])]) waiting.add(turn);
    return [...answers, waiting.of(journal.runId)];
  }
}
