import type { StoredEvent } from '@toolgate/audit-chain';
import type { CallRecord, Outcome, LimitTotal, Vote } from '@toolgate/contracts';
import { isJsonObject, JsonError, parseArguments, tryParseJson, type JsonObject } from '@toolgate/exact-json';

type Of<T extends StoredEvent['type']> = Extract<StoredEvent, { type: T }>;

export interface FoldedCall extends CallRecord {
  /** Spells `arguments` as the model did, with every digit. */
  argumentsJson: string;
  /** Until when its answer may come, in milliseconds since 1970. Null unless it was sent and has no outcome. */
  answerDue: number | null;
  /** Of the event with the verdict that stands. For a call that was held, and not denied since, that is the first. */
  judged: { seq: number; time: string; totals: LimitTotal[] };
}

/** Of several outcomes, the highest stands. Any other is higher than these. */
const ENDING_RANKS: Partial<Record<Outcome, number>> = { input_required: 0, unknown: 1, not_run: 2 };

/**
 * A call's record, from its events. It depends on which events there are, never on their order.
 * Null until a `call` event is among them.
 */
export function foldCall(events: readonly StoredEvent[]): FoldedCall | null {
  const calls = ofType(events, 'call');
  const [first] = calls;
  const call = best(calls, ({ nonce, decision }) => (nonce !== null ? 2 : decision === 'pending' ? 0 : 1));
  if (!first || !call) return null;

  const approvals = ofType(events, 'approval').filter(
    ({ approval_id }) => call.approval_id === null || approval_id === call.approval_id,
  );
  const endings = approvals.filter(({ decision }) => decision !== 'pending');
  // An approval that was granted can still expire unspent; the reverse cannot happen.
  const verdict = best(endings, ({ decision }) => (decision === 'approved' ? 0 : 1));
  const decided = endings.findLast(({ approver }) => approver !== null);
  const expiry = verdict?.decision === 'expired' ? verdict : undefined;
  const decision = call.decision === 'pending' && verdict ? verdict.decision : call.decision;

  // Each `not_run` outcome cancels one earlier intent. If an intent is left over, the call may have been sent.
  const dispatches = new Set(calls.flatMap(({ nonce }) => nonce ?? [])).size;
  const told = ofType(events, 'outcome');
  const questions = told.filter(({ outcome }) => outcome === 'input_required');
  // Erasure takes the answers. Any intent after the first then counts as one.
  const answering = calls
    .filter(({ nonce }) => nonce !== null)
    .filter(({ answers, erased }, at) => answers ?? (erased && at > 0));
  const outcomes = told.filter((event) => event.outcome !== 'input_required' || questions.length > answering.length);
  const unsent = outcomes.filter(({ outcome }) => outcome === 'not_run');
  const maybeSent =
    dispatches > unsent.length ||
    (dispatches > 0 && unsent.every(({ time }) => Date.parse(time) < Date.parse(call.time)));
  const refused = dispatches === 0 && decision !== 'allowed' && decision !== 'approved';
  const ending = best(
    outcomes.filter(({ outcome }) => (outcome === 'not_run' ? !maybeSent : !refused)),
    ({ outcome }) => ENDING_RANKS[outcome] ?? 3,
  );

  const limit = !ending && maybeSent ? call.time_limit_ms : undefined;
  const answerDue = limit === undefined ? null : Date.parse(call.time) + Math.ceil(limit);

  // A held call whose source is gone on resume is refused as a call to no known tool.
  const named = call.source === null ? first : call;
  const judged = decision === 'denied' ? call : first;
  const args = objectOrText(call.arguments);
  return {
    id: call.call_id,
    time: first.time,
    key: call.key,
    user: call.user ?? null,
    user_verified: call.user_verified ?? false,
    user_issuer: call.user_issuer ?? null,
    groups: call.erased || call.groups === null ? null : (call.groups ?? []),
    claims: call.erased ? null : claimsOf(call.claims),
    call_source: call.call_source,
    conversation: call.conversation ?? null,
    metadata: call.metadata ?? null,
    run_id: (call.decision === 'pending' ? first : call).run_id,
    run_ids: [...new Set(calls.map(({ run_id }) => run_id))],
    model: call.model,
    nonce: call.nonce,
    source: named.source,
    inline: named.inline,
    tool: named.tool,
    method: call.erased ? null : (call.method ?? 'tools/call'),
    fingerprint: named.fingerprint,
    annotations: objectOrText(named.annotations).value,
    arguments: args.value,
    argumentsJson: args.text,
    redacted: call.redacted ?? false,
    run: call.run ?? null,
    // Those that the approver saw, if the call was held.
    origins: first.origins ?? call.origins ?? null,
    trusted_values: first.trusted_values ?? call.trusted_values ?? null,
    decision,
    rule: call.rule ?? first.rule,
    reason: call.reason ?? first.reason,
    monitored: [...new Set(calls.flatMap(({ monitored = [] }) => monitored))],
    totals: call.totals ?? [],
    judged: { seq: judged.seq, time: judged.time, totals: judged.totals ?? [] },
    approval_id: call.approval_id ?? verdict?.approval_id ?? null,
    approver: call.approver ?? decided?.approver ?? null,
    approver_id: decided?.approver_id ?? null,
    approval_reason: call.approval_reason ?? decided?.approval_reason ?? null,
    votes: approvals.flatMap(voteOf),
    expired_at: expiry?.time ?? null,
    expiry_reason: expiry?.approval_reason ?? null,
    policy_revision: call.policy_revision,
    outcome: ending?.outcome ?? (maybeSent ? 'unknown' : 'not_run'),
    running: answerDue !== null && answerDue > Date.now(),
    answerDue,
    result: ending?.result ?? null,
    questions: questions.map(({ time, result }, at) => ({
      time,
      asked: result?.excerpt ?? null,
      answers: answering[at]?.answers ?? null,
    })),
    flags: ending?.flags ?? [],
    duration_ms: ending?.duration_ms ?? null,
    prompt: call.prompt ?? first.prompt ?? null,
    erased: call.erased,
  };
}

function voteOf(event: Of<'approval'>): Vote[] {
  const { approver, approver_id = null, approval_reason: reason = null, groups = [], slack_user = null, time } = event;
  if (approver === null) return [];
  return [{ approver, approver_id, approve: event.decision !== 'rejected', reason, groups, slack_user, time }];
}

/** Oldest first. */
function ofType<T extends StoredEvent['type']>(events: readonly StoredEvent[], type: T): Of<T>[] {
  return events
    .filter((event): event is Of<T> => event.type === type)
    .sort((a, b) => Date.parse(a.time) - Date.parse(b.time) || (a.id < b.id ? -1 : 1));
}

/** The last of those with the highest rank. */
function best<T>(events: readonly T[], rank: (event: T) => number): T | undefined {
  return events.reduce<T | undefined>((top, event) => (top && rank(top) > rank(event) ? top : event), undefined);
}

function claimsOf(text: string | undefined): JsonObject {
  const claims = text === undefined ? undefined : tryParseJson(text);
  return isJsonObject(claims) ? claims : {};
}

function objectOrText(text: string | undefined): { value: JsonObject | string | null; text: string } {
  if (text === undefined) return { value: null, text: 'null' };
  try {
    return parseArguments(text);
  } catch (error) {
    if (error instanceof JsonError) return { value: text, text: JSON.stringify(text) };
    throw error;
  }
}
