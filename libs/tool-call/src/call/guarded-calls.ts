import { randomUUID } from 'node:crypto';
import { NOT_SENT, type CallEvent } from '@toolgate/contracts';
import { textOf } from '@toolgate/conversation';
import type { Caller } from '../context/caller';
import { TAINT } from '../context/run-memory';
import type { ToolRuntime } from '../context/tool-runtime';
import { isUntrustedTool } from '../sources/loaded-source';
import { admitCall, factsOf, type PendingCall } from './admit-call';
import type { CallRecorder, CallRequest, CallResult, CallState } from './call';
import { envelope, outcomeEvent } from './call-event';
import { lostResult, MAY_HAVE_RUN, notRun, summaryOf } from './call-result';
import { callTimeLimits } from './call-time-limits';
import { unapproved, type Admission, type Sending } from './check-approval';
import type { Route } from './check-call';
import { dispatchCall, mayResend, quotesServer, type Answer, type Dispatch } from './dispatch-call';
import { AskingCalls } from './questions/asking-calls';
import { missingCapabilities } from './questions/question';
import { resumeCall } from './questions/resume-call';
import { redactSummary } from './redact-events';
import { RequestResults } from './request-results';
import { awaitSharedResult } from './shared-result';

/** How long past a call's time limit to wait for the run that sent it to record the result. */
const SHARING_MARGIN_MS = 5000;

/** The calls of one request. Each is admitted, and then refused, held, shared or sent. */
export class GuardedCalls {
  private nextTurn: Promise<void> = Promise.resolve();
  private readonly results: RequestResults;

  constructor(
    private readonly runtime: ToolRuntime,
    private readonly caller: Caller,
    private readonly routeOf: (name: string) => Route | undefined,
  ) {
    this.results = new RequestResults(runtime.limits);
  }

  async call(request: CallRequest, recorder: CallRecorder): Promise<CallState> {
    const pending = {
      runtime: this.runtime,
      caller: this.caller,
      route: this.routeOf(request.name),
      request,
      recorder,
    };
    if (request.pauseId !== undefined) return resumeCall(pending, request.pauseId, this.askingCalls());
    const admission = await this.admitInTurn(pending);
    switch (admission.action) {
      case 'refuse': {
        const { event, spend, why } = admission;
        const result = notRun(event, why);
        const written = await recorder.recordDecision({ event, spend, ifLost: result });
        return written === 'committed' ? result : this.share(pending, event, spend[0]);
      }
      case 'hold':
        return admission.state;
      case 'share':
        return this.share(pending, admission.event, admission.approvalId);
      case 'send':
        return this.send(pending, admission);
    }
  }

  /**
   * Admits calls one by one, so that a rule sees the earlier calls of the same round. Once an admission has thrown,
   * every later one rejects with its error.
   */
  private admitInTurn(pending: PendingCall): Promise<Admission> {
    const turn = this.nextTurn;
    return new Promise((resolve) => {
      this.nextTurn = new Promise((letNextIn, failNext) => {
        const admitted = turn.then(() => admitCall(pending, letNextIn));
        admitted.then(() => letNextIn(), failNext);
        resolve(admitted);
      });
      this.nextTurn.catch(() => undefined);
    });
  }

  private async send(pending: PendingCall, { call, event, spend, approvedUnder }: Sending): Promise<CallState> {
    const dispatch: Dispatch = { ...pending, route: pending.route as Route, call, approvedUnder };
    const modes = this.caller.elicitation;
    if (modes) {
      const soFar = { intent: event, spent: spend, approvedUnder, modes, rounds: 0, durationMs: 0 };
      return this.askingCalls().follow(dispatch, soFar, (asking) =>
        this.attempt({ ...dispatch, asking }, event, spend),
      );
    }
    const started = performance.now();
    const answer = await this.attempt(dispatch, event, spend);
    return this.receive(dispatch, event, answer, Math.round(performance.now() - started));
  }

  private askingCalls(): AskingCalls {
    return new AskingCalls(this.runtime, this.caller, this.receive.bind(this));
  }

  /** Sends the call, and once more if its answer is lost and the operator allows that. */
  private async attempt(dispatch: Dispatch, event: CallEvent, spend: readonly string[]): Promise<Answer> {
    const { call, recorder } = dispatch;
    let intent = event;
    let answer = await dispatchCall(dispatch, intent);
    if (answer.fatal && answer.outcome === 'not_run' && spend.length === 0) {
      recorder.recordUnsent(outcomeEvent(intent, 'not_run'));
      throw answer.fatal.error;
    }
    if (mayResend(dispatch, answer)) {
      intent = { ...intent, ...envelope(intent, intent.call_id), definition: undefined, nonce: randomUUID() };
      await recorder.recordDecision({ event: intent, spend: [], ifLost: lostResult(intent, factsOf(call)) });
      const second = await dispatchCall(dispatch, intent);
      // Whatever stopped the second attempt, the first may have run.
      answer = second.outcome === undefined ? second : { ...answer, fatal: second.fatal };
    }
    return answer;
  }

  private async receive(
    { call, recorder, answered: answers }: Dispatch,
    intent: CallEvent,
    answer: Answer,
    durationMs: number,
  ): Promise<Exclude<CallState, { state: 'held' }>> {
    const { failure } = answer;
    const untrusted = isUntrustedTool(call.loaded, call.toolName) && quotesServer(answer);
    const clean = await this.results.clean(call, answer.result, untrusted);

    const outcome = answer.outcome ?? (clean.isError ? 'tool_error' : 'ok');
    const answered = failure?.code !== undefined && (failure.kind === 'rpc' || failure.kind === 'http');
    const result: CallResult = {
      state: 'settled',
      summary: summaryOf(intent, outcome),
      // Add the warning after cleaning. It is the gateway's own text, which no fence, cap or pattern may alter.
      content:
        outcome === 'unknown' ? [{ type: 'text', text: `${textOf(clean.content)}\n${MAY_HAVE_RUN}` }] : clean.content,
      isError: clean.isError,
      facts: { ...factsOf(call), tainted: untrusted },
      failure: answered ? { kind: failure.kind, code: failure.code } : undefined,
      needs: missingCapabilities(failure),
    };
    const flags = [
      ...clean.flags,
      ...(answer.sessionLost ? ['session_lost'] : []),
      ...(neverLeft(answer) ? [NOT_SENT] : []),
    ];
    const details = { result: await redactSummary(clean, call, answers), flags, duration_ms: durationMs };
    recorder.recordOutcome(outcomeEvent(intent, outcome, details), result);
    if (answer.fatal) throw answer.fatal.error;
    if (untrusted) {
      this.caller.memory.add(TAINT);
      await this.caller.memory.saveTaint();
    }
    return outcome === 'unknown' ? result : { toMcp: () => clean.toMcp(), ...result };
  }

  /** The result of a call whose approval cannot be spent, because another run has spent it or it has just expired. */
  private async share({ route, recorder }: PendingCall, event: CallEvent, approvalId = ''): Promise<CallResult> {
    const approval = await recorder.approval(approvalId);
    if (!approval?.spent) return unapproved({ ...event, decision: 'expired' }, approval?.reason ?? null);
    const { ceilingMs } = callTimeLimits(this.runtime.limits, route?.source.loaded.source ?? null);
    const shared = await awaitSharedResult(recorder, approvalId, ceilingMs + SHARING_MARGIN_MS);
    if (shared) this.caller.memory.add(shared.facts);
    return shared ?? lostResult(event);
  }
}

/** Whether a call failed before it reached its server. Only the transport gives a `failure`. */
function neverLeft({ outcome, failure, begun }: Answer): boolean {
  return !begun && outcome === 'failed' && (failure === undefined || failure.delivery === 'not_sent');
}
