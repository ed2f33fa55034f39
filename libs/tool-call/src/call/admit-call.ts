import { randomUUID } from 'node:crypto';
import { newId, ToolgateError, type CallEvent, type RunFacts } from '@toolgate/contracts';
import { readsRun } from '@toolgate/decision';
import type { Caller } from '../context/caller';
import type { ToolRuntime } from '../context/tool-runtime';
import type { BoundSource } from '../sources/loaded-source';
import type { CallDecision, CallRecorder, CallRequest, Refusal } from './call';
import { callEvent, definitionLogged, outcomeEvent } from './call-event';
import { lostResult } from './call-result';
import { checkApproval, decidedBy, type Admission } from './check-approval';
import { judgeCall, type Permitted, type Route } from './check-call';

/** One call on its way through the checks. */
export interface PendingCall {
  readonly runtime: ToolRuntime;
  readonly caller: Caller;
  readonly route: Route | undefined;
  readonly request: CallRequest;
  readonly recorder: CallRecorder;
}

/**
 * Checks the call and its approval, and reserves it: a call to `send` has its intent on record. `letNextIn` is called
 * early if the next call need not wait for that record.
 */
export async function admitCall(pending: PendingCall, letNextIn: () => void): Promise<Admission> {
  const { runtime, caller, request, recorder } = pending;
  const { memory } = caller;
  for (let first = true; ; first = false) {
    // No rule looks at a call that the loop has ruled out, and a round may have any number of those.
    const { facts, revision } = request.refusal ? { facts: memory.own() } : await memory.read();
    const admission = await checkCall(pending, facts);
    if (admission.action !== 'send') return admission;

    const { call, spend } = admission;
    const limited = first ? await takeRatePoint(runtime, call) : undefined;
    if (limited) return refusal(admission.event, limited);
    await runtime.callMeta.prepare(call.bound.source);

    const event = { ...admission.event, nonce: randomUUID() };
    const added = factsOf(call);
    const rulesLook = readsRun(call.policy.snapshot.rules);
    // Where a rule or a conversation counts calls, one counts only once its intent is committed.
    const inOrder = rulesLook || revision !== undefined;
    if (!inOrder) {
      memory.add(added);
      letNextIn();
    }
    const counts = { tool: nameOf(call), revision: rulesLook ? revision : undefined };
    const written = await recordIntent(recorder, { event, spend, ifLost: lostResult(event, added), counts });
    // Another request of the conversation has made a call since this one was judged.
    if (written === 'stale') continue;
    if (written === 'spent') return { action: 'share', event: admission.event, approvalId: spend.at(-1) };
    if (inOrder) memory.add(added);
    definitionLogged(call);
    return { ...admission, event };
  }
}

/** What sending the call adds to `run`. */
export function factsOf(call: Permitted): RunFacts {
  return { called: [nameOf(call)], tainted: false };
}

async function checkCall(pending: PendingCall, facts: RunFacts): Promise<Admission> {
  const { runtime, caller, route, request, recorder } = pending;
  const waitedFor = request.approvalId === undefined ? undefined : await recorder.approval(request.approvalId);
  const call = await judgeCall(caller, route, request, facts, runtime.limits.argumentBytes);
  const judged = callEvent(caller, request, call, waitedFor?.call_id ?? newId('call'));
  if (waitedFor?.spent) return { action: 'share', event: decidedBy(judged, waitedFor), approvalId: waitedFor.id };
  if (call.refusal) return refusal({ ...judged, approval_id: waitedFor?.id ?? null }, call.refusal);
  return checkApproval(call, request, recorder, judged, waitedFor);
}

function refusal(judged: CallEvent, { reason, rule = null, message }: Refusal): Admission {
  return { action: 'refuse', event: { ...judged, decision: 'denied', reason, rule }, why: message, spend: [] };
}

/**
 * No record, no call. A write that failed may still land, so it is then taken back; but not for an approved call,
 * which another attempt may yet send under the same id.
 */
async function recordIntent(recorder: CallRecorder, intent: CallDecision): ReturnType<CallRecorder['recordDecision']> {
  try {
    return await recorder.recordDecision(intent);
  } catch (error) {
    const mayLand = !(error instanceof ToolgateError) || error.status >= 500;
    if (mayLand && intent.spend.length === 0) recorder.recordUnsent(outcomeEvent(intent.event, 'not_run'));
    throw error;
  }
}

async function takeRatePoint({ limiter }: ToolRuntime, { policy, bound }: Permitted): Promise<Refusal | undefined> {
  const { tenant, limits } = policy.snapshot;
  const perMinute = limits.calls_per_source_per_minute;
  if (perMinute === null) return undefined;
  const wait = await limiter.take(JSON.stringify(['calls', tenant, bucketOf(bound)]), perMinute);
  if (wait === 0) return undefined;
  const message = `the rate limit of ${perMinute} calls a minute to its source is reached. Try again in ${wait} s`;
  return { reason: 'rate_limited', message };
}

/** A request chooses an inline source's label, so its origin is what is counted. */
function bucketOf({ source, request }: BoundSource): string {
  return source?.label ?? new URL(request.url as string).origin;
}

function nameOf({ bound, toolName }: Permitted): string {
  return `${bound.label}/${toolName}`;
}
