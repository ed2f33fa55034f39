import { hash } from 'node:crypto';
import {
  approversOf,
  invalidField,
  newDatedId,
  unredactedSchema,
  type ApprovalState,
  type CallEvent,
  type HoldingRule,
  type Unredacted,
} from '@toolgate/contracts';
import { canonicalJson } from '@toolgate/exact-json';
import { requestedApproval } from '../sources/loaded-source';
import type { CallRecorder, CallRequest, CallResult, CallState } from './call';
import { notRun, summaryOf } from './call-result';
import type { Permitted } from './check-call';

/** What is to be done with a call. */
export type Admission =
  /** Record this refusal, which may spend the app's approval. */
  | { readonly action: 'refuse'; readonly event: CallEvent; readonly why: string; readonly spend: readonly string[] }
  /** Record nothing. The call waits for its approval, or the approval's rejection or expiry is on record already. */
  | { readonly action: 'hold'; readonly state: CallState }
  /** Another run has spent the approval and sent the call. Use that run's result. */
  | { readonly action: 'share'; readonly event: CallEvent; readonly approvalId: string | undefined }
  | Sending;

/** The call may go out as `event` says, spending these approvals. */
export interface Sending {
  readonly action: 'send';
  readonly call: Permitted;
  readonly event: CallEvent;
  readonly spend: readonly string[];
  /** The rules that its approval satisfies. */
  readonly approvedUnder: readonly HoldingRule[];
}

/**
 * Decides what approvals make of a call that the rules do not deny. The app's own approval is asked for first, and
 * never stands in for an approver's. `waitedFor` is the approval that a resumed call was held for.
 * `checked` is the call's event for the log, and `real` the same before redaction.
 */
export async function checkApproval(
  call: Permitted,
  request: CallRequest,
  recorder: CallRecorder,
  { checked, real }: Record<'checked' | 'real', CallEvent>,
  waitedFor: ApprovalState | undefined,
): Promise<Admission> {
  const wanted = requestedApproval(call.loaded, call.tool);
  const spend: string[] = [];
  let event = checked;
  const unredacted = (): Unredacted | undefined => (real === checked ? undefined : unredactedSchema.parse(real));

  if (request.appAnswer) {
    const { approvalId, approve, reason = null } = request.appAnswer;
    const approval = await recorder.approval(approvalId);
    if (approval?.audience !== 'app' || approval.digest !== digestOf(call)) {
      throw invalidField('input', `no approval request '${approvalId}' was made for this call`);
    }
    event = { ...event, call_id: approval.call_id, approval_id: approvalId, approval_reason: reason };
    if (approval.spent) return { action: 'share', event, approvalId };
    if (approval.status === 'expired') {
      return { action: 'hold', state: notRun({ ...event, decision: 'expired' }, 'its approval request expired') };
    }
    spend.push(approvalId);
    event = { ...event, decision: approve ? 'approved' : 'rejected', reason: 'require_approval' };
    if (!approve) return { action: 'refuse', event, spend, why: withReason('the user declined it', reason) };
  } else if (wanted === 'app' && !waitedFor) {
    return waiting(event, await hold('app', call, recorder, event, unredacted()), []);
  }

  if (!waitedFor && call.heldBy.length === 0 && wanted !== 'approver') {
    return { action: 'send', call, event, spend, approvedUnder: [] };
  }
  let approval = waitedFor;
  if (approval && isOpen(approval) && !covers(approval.rules, call)) {
    await recorder.replaceApproval(approval.id);
    // Cancelling the approval closed the call's record, so the call needs a new id. A call that the app has answered
    // keeps the id that the app was given.
    if (!request.appAnswer) event = { ...event, call_id: newDatedId('call') };
    approval = undefined;
  }
  approval ??= await hold('approver', call, recorder, event, unredacted());
  if (approval.status === 'pending') return waiting(event, approval, messagesOf(call));

  event = decidedBy(event, approval);
  if (approval.spent) return { action: 'share', event, approvalId: approval.id };
  if (approval.status !== 'approved') return { action: 'hold', state: unapproved(event, approval.reason) };
  if (approval.digest === digestOf(call)) {
    return { action: 'send', call, event, spend: [...spend, approval.id], approvedUnder: approval.rules };
  }
  const why = 'its approval was given for another source';
  return { action: 'hold', state: notRun({ ...event, decision: 'expired' }, why) };
}

/** An approval satisfies only the rules that it showed, and only while none asks for more people or another group. */
export function covers(shown: readonly HoldingRule[], { heldBy }: Permitted): boolean {
  const asked = new Map(shown.map((rule) => [rule.name, approversOf(rule)]));
  return heldBy.every((rule) => {
    const [then, { group, count }] = [asked.get(rule.name), approversOf(rule)];
    return then !== undefined && then.count >= count && (group === null || group === then.group);
  });
}

/** The result of a call whose decision is `rejected` or `expired`. */
export function unapproved(event: CallEvent, reason: string | null): CallResult {
  const why = event.decision === 'rejected' ? 'an approver rejected it' : 'its approval expired';
  return notRun(event, withReason(why, reason));
}

export function decidedBy(event: CallEvent, approval: ApprovalState): CallEvent {
  const rule = approval.rules[0]?.name ?? null;
  return {
    ...event,
    call_id: approval.call_id,
    decision: approval.status,
    rule,
    reason: rule === null ? 'require_approval' : 'rule',
    approval_id: approval.id,
    approver: approval.approver,
    approval_reason: approval.reason,
  };
}

function hold(
  audience: ApprovalState['audience'],
  call: Permitted,
  recorder: CallRecorder,
  event: CallEvent,
  unredacted: Unredacted | undefined,
): Promise<ApprovalState> {
  const rules = audience === 'approver' ? call.heldBy : [];
  const rule = rules[0]?.name ?? null;
  return recorder.hold({
    audience,
    digest: digestOf(call),
    terms: termsOf(call, { ...event, ...unredacted }),
    rules,
    unredacted,
    event: { ...event, decision: 'pending', rule, reason: rule === null ? 'require_approval' : 'rule' },
  });
}

function waiting(event: CallEvent, { id, audience, call_id }: ApprovalState, messages: string[]): Admission {
  const summary = summaryOf({ ...event, call_id, decision: 'pending' }, 'not_run');
  return { action: 'hold', state: { state: 'held', summary, approval: { id, audience, messages } } };
}

/** The app's user reads these, so a rule without a message is not named. */
function messagesOf({ policy, heldBy }: Permitted): string[] {
  const names = new Set(heldBy.map(({ name }) => name));
  return policy.snapshot.rules.flatMap(({ name, message }) => (names.has(name) && message?.trim()) || []);
}

function isOpen({ status }: ApprovalState): boolean {
  return status === 'pending' || status === 'approved';
}

function withReason(why: string, reason: string | null): string {
  return reason ? `${why}. Reason: ${reason}` : why;
}

function digestOf({ loaded, tool, args }: Permitted): string {
  const inlineUrl = loaded.source ? null : loaded.request.url;
  return hash('sha256', canonicalJson([loaded.label, inlineUrl, tool.name, args.value]));
}

/**
 * A digest of what the server is sent or the approver is shown, beyond the call itself. `run.called` is left out: it
 * grows while a client of `/mcp` waits and makes other calls, and the rules are applied to it again before the call is
 * sent.
 */
function termsOf({ loaded }: Permitted, { metadata, call_source, prompt, run }: CallEvent): string {
  return hash('sha256', canonicalJson([loaded.request.headers, metadata, call_source, prompt, run.tainted]));
}
