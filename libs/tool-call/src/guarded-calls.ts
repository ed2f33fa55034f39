import { randomUUID } from 'node:crypto';
import { newId, ToolgateError, type CallEvent, type RunFacts } from '@toolgate/contracts';
import { textOf } from '@toolgate/conversation';
import { isUntrusted, type BoundSource } from './bind-source';
import type { CallLedger, CallRequest, CallResult, CallState, Refusal } from './call';
import { callEvent, definitionLogged, envelope, outcomeEvent } from './call-event';
import { lostResult, MAY_HAVE_RUN, notRun, summaryOf } from './call-result';
import type { Caller } from './caller';
import { dispatchCall, mayResend, quotesServer, type Answer, type Dispatch } from './dispatch-call';
import { applyRules, judgeCall, type Permitted, type Refused, type Route } from './judge-call';
import { TAINT } from './run-memory';
import { RequestResults } from './request-results';
import { decidedBy, seekApproval, unapproved } from './seek-approval';
import { awaitSharedResult } from './shared-result';
import type { ToolRuntime } from './tool-runtime';

/** Beyond a call's own time, for the run that sent it to record the result. */
const SHARING_MARGIN_MS = 5000;

/** The rest of a call, which runs beside the others of its round. */
type Sequel = () => CallState | Promise<CallState>;

/** The stages of a call, in their fixed order: judge, seek approval, count, record the intent, send, clean, record. */
export class GuardedCalls {
  private admitting: Promise<unknown> = Promise.resolve();
  private readonly results: RequestResults;

  constructor(
    private readonly runtime: ToolRuntime,
    private readonly caller: Caller,
    private readonly routeOf: (name: string) => Route | undefined,
  ) {
    this.results = new RequestResults(runtime.limits);
  }

  /** Calls are admitted one by one, so that a rule sees the earlier calls of the same round in `run.called`. */
  async call(request: CallRequest, ledger: CallLedger): Promise<CallState> {
    const admitted = this.admitting.then(() => this.admit(request, ledger));
    this.admitting = admitted;
    admitted.catch(() => undefined);
    return (await admitted)();
  }

  private async admit(request: CallRequest, ledger: CallLedger, rejudged?: Permitted | Refused): Promise<Sequel> {
    const { runtime, caller } = this;
    const route = this.routeOf(request.name);
    const waitedFor = request.approvalId === undefined ? undefined : await ledger.approval(request.approvalId);
    const call = rejudged ?? (await judgeCall(caller, route, request, runtime.limits.argumentBytes));
    const judged = callEvent(caller, request, call, waitedFor?.call_id ?? newId('call'));
    if (waitedFor?.spent) return () => this.share(ledger, decidedBy(judged, waitedFor), waitedFor.id);
    if (call.refusal) return () => refuse(ledger, { ...judged, approval_id: waitedFor?.id ?? null }, call.refusal);

    const clearance = await seekApproval(call, request, ledger, judged, waitedFor);
    if (clearance.state === 'held' || clearance.state === 'settled') return () => clearance;
    const { event } = clearance;
    if (clearance.state === 'spent') return () => this.share(ledger, event, clearance.approvalId);
    const { spend } = clearance;
    if (clearance.state === 'declined') {
      const result = notRun(
        event,
        `the user declined it${event.approval_reason ? `. Reason: ${event.approval_reason}` : ''}`,
      );
      return async () => ((await ledger.decide(event, spend, result)) ? result : this.share(ledger, event, spend[0]));
    }

    const limited = await this.count(call);
    if (limited) return () => refuse(ledger, event, limited);
    await runtime.callMeta.prepare(call.bound.source);
    const facts = { called: [`${call.bound.label}/${call.toolName}`], tainted: false };
    const latest = await caller.memory.add(call.policy.snapshot.rules, facts);
    if (latest) {
      // Another request of the conversation may have made a call since this one was judged.
      const again = applyRules(caller, { ...call, facts: latest });
      if (again.refusal || (again.hold && event.approver === null)) return this.admit(request, ledger, again);
    }
    return () => this.run({ runtime, caller, route: route as Route, call, request, ledger }, event, spend, facts);
  }

  private async count({ policy: { snapshot }, bound }: Permitted): Promise<Refusal | undefined> {
    const perMinute = snapshot.limits.calls_per_source_per_minute;
    if (perMinute === null) return undefined;
    const wait = await this.runtime.limiter.take(
      JSON.stringify(['calls', snapshot.tenant, bucketOf(bound)]),
      perMinute,
    );
    if (wait === 0) return undefined;
    const message = `the rate limit of ${perMinute} calls a minute to its source is reached. Try again in ${wait} s`;
    return { reason: 'rate_limited', message };
  }

  private async run(
    dispatch: Dispatch,
    event: CallEvent,
    spend: readonly string[],
    facts: RunFacts,
  ): Promise<CallState> {
    const { call, ledger } = dispatch;
    let intent: CallEvent = { ...event, nonce: randomUUID() };
    if (!(await intend(ledger, intent, spend, facts))) return this.share(ledger, event, spend.at(-1));
    definitionLogged(call);

    const started = performance.now();
    let answer = await dispatchCall(dispatch, intent);
    if (mayResend(dispatch, answer)) {
      intent = { ...intent, ...envelope(intent, intent.call_id), definition: undefined, nonce: randomUUID() };
      await ledger.decide(intent, [], lostResult(intent, facts));
      const second = await dispatchCall(dispatch, intent);
      // Whatever stopped the second attempt, the first may have run.
      answer = second.outcome === undefined ? second : { ...answer, fatal: second.fatal };
    }
    return this.receive(dispatch, intent, answer, facts, Math.round(performance.now() - started));
  }

  private async receive(
    { call, ledger }: Dispatch,
    intent: CallEvent,
    answer: Answer,
    facts: RunFacts,
    durationMs: number,
  ): Promise<CallState> {
    const { failure } = answer;
    const untrusted = isUntrusted(call.bound) && quotesServer(answer);
    const clean = await this.results.clean(call, answer.result, untrusted);

    const outcome = answer.outcome ?? (clean.isError ? 'tool_error' : 'ok');
    const answered = failure?.code !== undefined && (failure.kind === 'rpc' || failure.kind === 'http');
    const result: CallResult = {
      state: 'settled',
      summary: summaryOf(intent, outcome),
      // The warning is the gateway's own, so no fence, cap or pattern may touch it.
      content:
        outcome === 'unknown' ? [{ type: 'text', text: `${textOf(clean.content)}\n${MAY_HAVE_RUN}` }] : clean.content,
      isError: clean.isError,
      facts: { called: facts.called, tainted: untrusted },
      failure: answered ? { kind: failure.kind, code: failure.code } : undefined,
    };
    const flags = answer.sessionLost ? [...clean.flags, 'session_lost'] : clean.flags;
    ledger.settle(outcomeEvent(intent, outcome, { result: clean.summary, flags, duration_ms: durationMs }), result);
    if (answer.fatal) throw answer.fatal.error;
    if (untrusted) await this.caller.memory.add(call.policy.snapshot.rules, TAINT);
    return outcome === 'unknown' ? result : { toMcp: () => clean.toMcp(), ...result };
  }

  /** How a call ends whose approval cannot be spent: another run has had its one dispatch, or it has just expired. */
  private async share(ledger: CallLedger, event: CallEvent, approvalId = ''): Promise<CallResult> {
    const approval = await ledger.approval(approvalId);
    if (!approval?.spent) return unapproved({ ...event, decision: 'expired' }, approval?.reason ?? null);
    const shared = await awaitSharedResult(ledger, approvalId, this.runtime.limits.callTimeoutMs + SHARING_MARGIN_MS);
    if (shared) this.caller.memory.recall(shared.facts);
    return shared ?? lostResult(event);
  }
}

async function refuse(ledger: CallLedger, judged: CallEvent, { reason, rule, message }: Refusal): Promise<CallResult> {
  const event: CallEvent = { ...judged, decision: 'denied', reason, rule: rule ?? null };
  const result = notRun(event, message);
  await ledger.decide(event, [], result);
  return result;
}

/**
 * No record, no call. A write that failed may still land, so the log is then told that nothing was sent; but not
 * for an approved call, which another attempt may yet send under the same id.
 */
async function intend(
  ledger: CallLedger,
  intent: CallEvent,
  spend: readonly string[],
  facts: RunFacts,
): Promise<boolean> {
  try {
    return await ledger.decide(intent, spend, lostResult(intent, facts));
  } catch (error) {
    const mayLand = !(error instanceof ToolgateError) || error.status >= 500;
    if (mayLand && spend.length === 0) ledger.settle(outcomeEvent(intent, 'not_run'), null);
    throw error;
  }
}

/** A request chooses an inline source's label, so its origin is what is counted. */
function bucketOf({ source, request }: BoundSource): string {
  return source?.label ?? new URL(request.url as string).origin;
}
