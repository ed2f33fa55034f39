import { randomUUID } from 'node:crypto';
import { newDatedId, ToolgateError, type CallEvent, type RunFacts } from '@toolgate/contracts';
import { readsRun } from '@toolgate/decision';
import type { Caller } from '../context/caller';
import type { ToolRuntime } from '../context/tool-runtime';
import { requestedApproval, type LoadedSource } from '../sources/loaded-source';
import type { CallDecision, CallRecorder, CallRequest, Refusal } from './call';
import { callEvent, markDefinitionLogged, outcomeEvent } from './call-event';
import { lostResult } from './call-result';
import { callTimeLimits } from './call-time-limits';
import { checkApproval, decidedBy, type Admission } from './check-approval';
import { checkCall, onlyAsksAbout, type Permitted, type Refused, type Route } from './check-call';
import { checkTotals } from './check-totals';
import { redactEvent, withheld } from './redact-events';

/** One call on its way through the checks. */
export interface PendingCall {
  readonly runtime: ToolRuntime;
  readonly caller: Caller;
  readonly route: Route | undefined;
  readonly request: CallRequest;
  readonly recorder: CallRecorder;
}

/**
 * Checks the call and its approval, then reserves it: a call returned as `send` has its intent committed. It calls
 * `letNextIn` before that commit if no later call of the round can depend on it.
 */
export async function admitCall(pending: PendingCall, letNextIn: () => void): Promise<Admission> {
  const { runtime, caller, request, recorder } = pending;
  const { memory } = caller;
  for (let first = true; ; first = false) {
    // Skip reading the conversation for a call that the loop has already refused. No rule will see it, and a round may
    // have any number of such calls.
    const { facts, revision } = request.refusal ? { facts: memory.own() } : await memory.read();
    const admission = await checkCallAndApproval(pending, facts, first);
    if (admission.action !== 'send') return admission;

    const { call, spend } = admission;
    const limited = first ? await takeRatePoint(runtime, call) : undefined;
    if (limited) return refusal({ ...admission.event, totals: undefined }, limited);
    await runtime.callMeta.prepare(call.loaded.source);

    const { ceilingMs } = callTimeLimits(runtime.limits, call.loaded.source);
    const event = { ...admission.event, nonce: randomUUID(), time_limit_ms: ceilingMs };
    const added = factsOf(call);
    const rulesReadRun = readsRun(call.policy.snapshot.rules);
    const charges = call.judged.charges.length > 0 ? call.judged.charges : undefined;
    // If a rule reads `run`, or a named conversation or a limit counts calls, this call counts only once its intent is
    // committed. The next call must then wait for the commit.
    const inOrder = rulesReadRun || revision !== undefined || charges !== undefined;
    if (!inOrder) {
      memory.add(added);
      letNextIn();
    }
    const counts =
      added.called[0] === undefined ? undefined : { tool: nameOf(call), revision: rulesReadRun ? revision : undefined };
    const written = await recordIntent(recorder, { event, spend, ifLost: lostResult(event, added), counts, charges });
    // The conversation or a total is not as this call was checked against, so check it again.
    if (written === 'stale') continue;
    if (written === 'spent') return { action: 'share', event: admission.event, approvalId: spend.at(-1) };
    if (inOrder) memory.add(added);
    markDefinitionLogged(call);
    return { ...admission, event };
  }
}

/** What sending the call adds to `run`. */
export function factsOf(call: Permitted): RunFacts {
  return { called: onlyAsksAbout(call.tool) ? [] : [nameOf(call)], tainted: false };
}

async function checkCallAndApproval(pending: PendingCall, facts: RunFacts, first: boolean): Promise<Admission> {
  const { runtime, caller, route, request, recorder } = pending;
  const waitedFor = request.approvalId === undefined ? undefined : await recorder.approval(request.approvalId);
  let call = await checkCall(caller, route, request, facts, runtime.limits.argumentBytes);
  if (!first || waitedFor || !goesStraightOut(call)) call = await checkTotals(caller, call, recorder);
  const real = callEvent(caller, request, call, waitedFor?.call_id ?? newDatedId('call'));
  // A source that was removed while the call was held has taken its `redact_arguments` with it.
  const checked = waitedFor?.redacted && !call.loaded ? withheld(real) : await redactEvent(real, call);
  if (waitedFor?.spent) return { action: 'share', event: decidedBy(checked, waitedFor), approvalId: waitedFor.id };
  if (call.refusal) return refusal({ ...checked, approval_id: waitedFor?.id ?? null }, call.refusal);
  return checkApproval(call, request, recorder, { checked, real }, waitedFor);
}

function goesStraightOut(call: Permitted | Refused): boolean {
  return !call.refusal && call.heldBy.length === 0 && !requestedApproval(call.loaded, call.tool);
}

function refusal(checked: CallEvent, { reason, rule = null, message }: Refusal): Admission {
  return { action: 'refuse', event: { ...checked, decision: 'denied', reason, rule }, why: message, spend: [] };
}

/**
 * Commits the intent, without which the call is never sent. A write that reports a failure may still land, so the
 * intent is then taken back. That of an approved call is left, since a retry may yet send the call under the same id.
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

async function takeRatePoint({ limiter }: ToolRuntime, { policy, loaded }: Permitted): Promise<Refusal | undefined> {
  const { tenant, limits } = policy.snapshot;
  const perMinute = limits.calls_per_source_per_minute;
  if (perMinute === null) return undefined;
  const wait = await limiter.take(JSON.stringify(['calls', tenant, bucketOf(loaded)]), perMinute);
  if (wait === 0) return undefined;
  const message = `the rate limit of ${perMinute} calls a minute to its source is reached. Try again in ${wait} s`;
  return { reason: 'rate_limited', message };
}

/**
 * The rate limit's bucket. An inline source is counted by its origin, since a request could change its label at will.
 */
function bucketOf({ source, request }: LoadedSource): string {
  return source?.label ?? new URL(request.url as string).origin;
}

function nameOf({ loaded, toolName }: Permitted): string {
  return `${loaded.label}/${toolName}`;
}
