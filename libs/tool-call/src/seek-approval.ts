import { hash } from 'node:crypto';
import { invalidField, type ApprovalState, type CallEvent } from '@toolgate/contracts';
import { canonicalJson } from '@toolgate/exact-json';
import type { CallLedger, CallRequest, CallResult, CallState } from './call';
import { notRun, summaryOf } from './call-result';
import type { Permitted } from './judge-call';

export type Clearance =
  /** The call may go out as `event` says, spending these approvals. */
  | { readonly state: 'cleared'; readonly event: CallEvent; readonly spend: readonly string[] }
  /** The app said no, which spends its approval. */
  | { readonly state: 'declined'; readonly event: CallEvent; readonly spend: readonly string[] }
  /** Another run has had the approval's one dispatch. */
  | { readonly state: 'spent'; readonly event: CallEvent; readonly approvalId: string }
  | CallState;

/** The app's own approval comes first, and never stands in for an approver's. */
export async function seekApproval(
  call: Permitted,
  request: CallRequest,
  ledger: CallLedger,
  judged: CallEvent,
  waitedFor: ApprovalState | undefined,
): Promise<Clearance> {
  const wish = call.bound.request.approval;
  const wanted = wish?.selects(call.tool) ? wish.audience : undefined;
  const spend: string[] = [];
  let event = judged;

  const hold = (audience: ApprovalState['audience']): Promise<ApprovalState> => {
    const { rule = null, message = null } = (audience === 'approver' && call.hold) || {};
    const reason = rule === null ? 'require_approval' : 'rule';
    return ledger.hold({
      audience,
      digest: digestOf(call),
      message,
      event: { ...event, decision: 'pending', rule, reason },
    });
  };

  if (request.appAnswer) {
    const { approvalId, approve, reason = null } = request.appAnswer;
    const approval = await ledger.approval(approvalId);
    if (approval?.audience !== 'app' || approval.digest !== digestOf(call)) {
      throw invalidField('input', `no approval request '${approvalId}' was made for this call`);
    }
    event = { ...event, call_id: approval.call_id, approval_id: approvalId, approval_reason: reason };
    if (approval.spent) return { state: 'spent', event, approvalId };
    if (approval.status === 'expired') return notRun({ ...event, decision: 'expired' }, 'its approval request expired');
    spend.push(approvalId);
    event = { ...event, decision: approve ? 'approved' : 'rejected', reason: 'require_approval' };
    if (!approve) return { state: 'declined', event, spend };
  } else if (wanted === 'app' && !waitedFor) {
    return held(event, await hold('app'));
  }

  if (!waitedFor && !call.hold && wanted !== 'approver') return { state: 'cleared', event, spend };
  const approval = waitedFor ?? (await hold('approver'));
  if (approval.status === 'pending') return held(event, approval);
  event = decidedBy({ ...event, rule: call.hold?.rule ?? null }, approval);
  if (approval.status === 'approved') {
    // An approval is for these exact arguments, on this source.
    if (approval.digest === digestOf(call)) return { state: 'cleared', event, spend: [...spend, approval.id] };
    return notRun({ ...event, decision: 'expired' }, 'its approval was given for another source');
  }
  return unapproved(event, approval.reason);
}

/** For a call whose decision is `rejected` or `expired`. */
export function unapproved(event: CallEvent, reason: string | null): CallResult {
  const why = event.decision === 'rejected' ? 'an approver rejected it' : 'its approval expired';
  return notRun(event, reason ? `${why}. Reason: ${reason}` : why);
}

export function decidedBy(event: CallEvent, approval: ApprovalState): CallEvent {
  return {
    ...event,
    call_id: approval.call_id,
    decision: approval.status,
    reason: event.rule === null ? 'require_approval' : 'rule',
    approval_id: approval.id,
    approver: approval.approver,
    approval_reason: approval.reason,
  };
}

function held(event: CallEvent, { id, audience, call_id }: ApprovalState): CallState {
  return {
    state: 'held',
    summary: summaryOf({ ...event, call_id, decision: 'pending' }, 'not_run'),
    approval: { id, audience },
  };
}

function digestOf({ bound, tool, args }: Permitted): string {
  const inlineUrl = bound.source ? null : bound.request.url;
  return hash('sha256', canonicalJson([bound.label, inlineUrl, tool.name, args.value]));
}
