import { newId, type CallEvent, type Pause } from '@toolgate/contracts';
import type { Asking } from '@toolgate/mcp-transport';
import { throttleCpu } from '../../content/throttle-cpu';
import type { Caller } from '../../context/caller';
import { ALIVE_MS } from '../../context/paused-calls';
import { TAINT } from '../../context/run-memory';
import type { ToolRuntime } from '../../context/tool-runtime';
import { isUntrustedTool } from '../../sources/loaded-source';
import { factsOf } from '../admit-call';
import type { AskingCall, CallResult, CallState } from '../call';
import { outcomeEvent } from '../call-event';
import { summaryOf } from '../call-result';
import { failed, type Answer, type Dispatch } from '../dispatch-call';
import { redactSummary } from '../redact-events';
import { writeSharedResult } from '../shared-result';
import { requestDigest, serverDigest } from './digests';
import { OpenCall, type OpenQuestion } from './open-call';
import {
  readPauseText,
  withAnswers,
  writeCallState,
  writePauseText,
  type CallSoFar,
  type PausedCall,
} from './paused-call';
import { askedIn, cleanQuestions, type Asked } from './question';
import { CANCELLED, type UserAnswer } from './user-answer';

const MAX_ROUNDS = 20;
/** The store's clock ends a question. This one only has to outlast it, in case the store is down. */
const EXPIRY_MARGIN_MS = 60_000;

/** Cleans and records a call's last answer. */
export type Receive = (
  dispatch: Dispatch,
  intent: CallEvent,
  answer: Answer,
  durationMs: number,
) => Promise<CallResult>;

/** The stretch of a call from one sending, or one answer of the user's, to what its source says next. */
interface Leg extends CallSoFar {
  readonly dispatch: Dispatch;
  readonly open: OpenCall;
  /** Set once a question has gone unanswered, after which nobody is there to ask. */
  readonly unattended?: boolean;
}

/** Follows the calls of a caller whose user can be asked, each up to its result or its next question. */
export class AskingCalls {
  constructor(
    private readonly runtime: ToolRuntime,
    private readonly caller: Caller,
    private readonly receive: Receive,
  ) {}

  follow(dispatch: Dispatch, soFar: CallSoFar, send: (asking: Asking) => Promise<Answer>): Promise<CallState> {
    return this.step({ ...soFar, dispatch, open: new OpenCall((ask) => send({ modes: soFar.modes, ask })) });
  }

  private async step(before: Leg): Promise<CallState> {
    const started = performance.now();
    for (;;) {
      const next = await before.open.next();
      const leg = { ...before, durationMs: before.durationMs + Math.round(performance.now() - started) };
      if (!('reply' in next)) {
        const asked = askedIn(next, leg.modes);
        if (!asked) return this.end(leg, next);
        const unasked = failed('failed', 'its source asked a question that could not be put to the user');
        return (await this.pause(leg, asked)) ?? this.end(leg, { ...unasked, begun: true });
      }
      const mayAsk = !leg.unattended && this.runtime.paused.mayHoldOpen(leg.intent.tenant);
      const asking = mayAsk && (await this.pause(leg, { requests: { question: next.params }, by: 'reply' }));
      if (asking) return this.holdOpen({ ...leg, rounds: leg.rounds + 1 }, next, asking);
      next.reply(CANCELLED);
    }
  }

  /** Cleans, stores and logs the questions. Undefined if they cannot be asked. */
  private async pause(leg: Leg, asked: Asked): Promise<AskingCall | undefined> {
    const { dispatch, intent, spent, approvedUnder, modes, durationMs, answered } = leg;
    const { call, request, route } = dispatch;
    const { paused, limits } = this.runtime;
    const rounds = leg.rounds + 1;
    if (rounds > MAX_ROUNDS) return undefined;
    const clean = await throttleCpu(intent.tenant, () => cleanQuestions(asked, call.loaded, modes, limits.resultChars));
    if (!clean) return undefined;

    const { questions, flags } = clean;
    const summary = await redactSummary(clean, call, answered);
    const id = newId('ask');
    const expiresAt = new Date(Date.now() + limits.questionMs).toISOString();
    const tainted = isUntrustedTool(call.loaded, call.toolName);
    const asking: AskingCall = {
      state: 'held',
      summary: summaryOf(intent, 'input_required'),
      facts: { ...factsOf(call), tainted },
      asks: { id, round: rounds, questions, expiresAt },
    };
    const stored: PausedCall = {
      ...{ intent: { ...intent, definition: undefined }, spent, approvedUnder, modes, rounds, durationMs },
      ...{ asking, by: asked.by, state: asked.state, keys: Object.keys(asked.requests) },
      answered,
      facts: intent.redacted ? call.facts : undefined,
      request: requestDigest(request, this.caller.context),
      server: serverDigest(route),
    };
    try {
      if (tainted) {
        this.caller.memory.add(TAINT);
        await this.caller.memory.saveTaint();
      }
      await paused.store.create({
        scope: this.caller.scope,
        id,
        run_id: intent.run_id,
        text: writePauseText(stored),
        questions: questions.length,
        wait_ms: limits.questionMs,
        alive_ms: asked.by === 'reply' ? ALIVE_MS : null,
        arrived_at: Date.parse(intent.time),
      });
    } catch {
      // The store is down. The call has been sent, so it still has to be brought to an end.
      return undefined;
    }
    await paused.log(outcomeEvent(intent, 'input_required', { result: summary, flags, duration_ms: durationMs }));
    return asking;
  }

  /** Only this gateway can reply to the source, so it stays with the call, whichever gateway the answer comes by. */
  private holdOpen(leg: Leg, question: OpenQuestion, asking: AskingCall): AskingCall {
    const { paused, limits } = this.runtime;
    const name = { scope: this.caller.scope, id: asking.asks.id };
    const stop = new AbortController();
    if (question.withdrawn.aborted) stop.abort();
    question.withdrawn.addEventListener('abort', () => stop.abort());
    const goOn = async (): Promise<CallState> => {
      const isOver = (status: Pause['status']): boolean => status !== 'waiting' && status !== 'answered';
      const pause = await paused.until(name, isOver, limits.questionMs + EXPIRY_MARGIN_MS, stop.signal);
      const answer = pause?.status === 'taken' ? pause.answers[0] : null;
      const reply = answer ? readPauseText<UserAnswer>(answer) : CANCELLED;
      question.reply(reply);
      if (!answer) await paused.store.expire(name).catch(() => undefined);
      return this.step({
        ...withAnswers(leg, [reply], leg.dispatch.call),
        unattended: !answer && !question.withdrawn.aborted,
      });
    };
    paused.holdOpen(name.scope.tenant, stop, () =>
      paused.carryOut(name, goOn, (state) => writeCallState(state, this.caller.model === null)),
    );
    return asking;
  }

  /** The request that made a call may be over by the time of a later leg, so those are recorded apart from it. */
  private async end(
    { dispatch, intent, spent, rounds, durationMs, answered }: Leg,
    answer: Answer,
  ): Promise<CallState> {
    if (rounds === 0) return this.receive(dispatch, intent, answer, durationMs);
    const { paused } = this.runtime;
    const writes: Promise<void>[] = [];
    const recorder: Dispatch['recorder'] = {
      ...dispatch.recorder,
      recordOutcome: (event, result) =>
        writes.push(paused.log(event), paused.share(this.caller.scope, spent, writeSharedResult(result))),
    };
    // The tool has begun, so whatever stopped the answers must not pass for a call that never left.
    const ending = answer.outcome === 'not_run' ? failed('failed', 'it could not be continued') : answer;
    const told = { ...ending, begun: true, fatal: undefined };
    const result = await this.receive({ ...dispatch, recorder, answered }, intent, told, durationMs);
    await Promise.all(writes);
    const tainted = isUntrustedTool(dispatch.call.loaded, dispatch.call.toolName);
    return { ...result, facts: { ...result.facts, tainted }, asked: true };
  }
}
