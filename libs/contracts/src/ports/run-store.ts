import { z } from 'zod';
import {
  callEventSchema,
  unredactedSchema,
  decisionSchema,
  gatewayEventSchema,
  outcomeSchema,
  runFactsSchema,
} from '../audit-event';
import { passageSchema } from '../origin';
import { approversSchema, chargeSchema } from '../rule';
import type { Port } from './port';

/** Whose run it is. Under any other scope it does not exist. */
const scope = z.object({
  tenant: z.string(),
  /** The key's name. */
  key: z.string(),
  user: z.string().nullable(),
  /** The `issuerScope` of a verified user. Absent for one whom the app asserts. */
  issuer: z.string().optional(),
});
export type RunScope = z.infer<typeof scope>;

/** A scope whose `user` may be left out, for an app that asks about a run of any of its users. */
const appScope = scope.partial({ user: true });
export { appScope as appScopeSchema, scope as runScopeSchema };

/**
 * When the request arrived, in milliseconds since 1970 by its gateway's clock. If its user has been erased since,
 * nothing is stored under their name.
 */
export const arrivedAtField = { arrived_at: z.number().optional() };

/** The right to write a run. Each claim raises `fence`, which voids all earlier leases. */
const lease = z.object({ run_id: z.string(), fence: z.number() });
export type Lease = z.infer<typeof lease>;

/** Versioned by the gateway; opaque to the store, which encrypts them. */
const entries = z.array(z.string());

/**
 * `completed` and `round_limit` are final. `interrupted`: nobody holds the lease, and a repeat continues the run.
 * `unknown`: the run was open in a backup that was restored, so it may have done more than its journal says; or its
 * user was erased, and its journal with them.
 */
const runStatusSchema = z.enum([
  'running',
  'awaiting_approval',
  'awaiting_input',
  'interrupted',
  'completed',
  'round_limit',
  'withdrawn',
  'unknown',
]);
export type RunStatus = z.infer<typeof runStatusSchema>;

export const callSummarySchema = z.object({
  id: z.string(),
  source: z.string().nullable(),
  tool: z.string(),
  decision: decisionSchema,
  outcome: outcomeSchema,
});
export type CallSummary = z.infer<typeof callSummarySchema>;

export const approvalStatusSchema = z.enum(['pending', 'approved', 'rejected', 'expired']);

/** `app`: the app's own `require_approval`. Approvers never see these, and they stay `pending` until spent. */
const audience = z.enum(['approver', 'app']);

export const holdingRuleSchema = z.object({
  name: z.string(),
  message: z.string().nullable(),
  /** Absent if any one approver will do. */
  approvers: approversSchema.optional(),
});
export type HoldingRule = z.infer<typeof holdingRuleSchema>;

const approvalStateSchema = z.object({
  id: z.string(),
  audience,
  /** The id of the first call that was held. A call that shares the approval takes this id. */
  call_id: z.string(),
  /** Binds the source, the tool and the exact arguments. */
  digest: z.string(),
  /** The rules that approvers are shown, and whom each asked for then. */
  rules: z.array(holdingRuleSchema),
  status: approvalStatusSchema,
  approver: z.string().nullable(),
  reason: z.string().nullable(),
  spent: z.boolean(),
  /** Set if the log has a part of the call masked. */
  redacted: z.boolean().optional(),
  /** What `shareResult` stored. */
  result: z.string().nullable(),
});
export type ApprovalState = z.infer<typeof approvalStateSchema>;

export const runViewSchema = z.object({
  run_id: z.string(),
  status: runStatusSchema,
  calls: z.array(callSummarySchema),
  approvals: z.array(z.object({ id: z.string(), call_id: z.string(), status: approvalStatusSchema })),
  created_at: z.string(),
  expires_at: z.string(),
});
export type RunView = z.infer<typeof runViewSchema>;

/** `fenced`: the lease has run out or was taken over. After either of these, the gateway sends nothing more. */
const leaseLost = z.enum(['fenced', 'withdrawn']);
const done = z.object({});

/**
 * Identifies the HTTP request whose client waits for a run's reply, as `GATEWAY.NUMBER`, where the first part is new
 * for each process. It has to be confirmed by `reportClients` within each `lease_ms`.
 */
const attendant = z.string();

/** A digest of all that makes two requests identical, credentials included. The store keeps only a keyed hash of it. */
const fingerprint = z.string();

/** A journal, and the JSON text of the tool list that its start entry names, if it names one. */
const journal = { entries, tools: z.string().nullable() };

/** What a commit needs to create its run. */
const opening = z.object({
  request_digest: z.string(),
  /** Null for a run that no retry should continue. */
  fingerprint: fingerprint.nullable(),
  attendant,
  /**
   * When the request arrived, by the database's clock, if `adopt` has told that. An age would grow stale in a commit
   * that is held up on its way.
   */
  arrived_at: z.number().nullable(),
  lease_ms: z.number(),
});

/** A change to the `called` of a named conversation. Repeating one changes nothing. */
const counting = z.object({
  conversation: z.string(),
  call_id: z.string(),
  /** The `label/tool` to count, or null to take back a call that was never sent. */
  tool: z.string().nullable(),
  /** If given, the commit is `stale` unless the conversation is still at this revision. */
  revision: z.number().optional(),
});

export const runStoreOperations = {
  /**
   * Finds the run that a request without `Idempotency-Key` continues, and makes `attendant` responsible for its reply.
   * `undecided`: an identical request may still be connected, and its gateway has been asked; try again with
   * `since`. A `retry` always gets a run, which is empty if there was none.
   */
  adopt: {
    input: z.object({
      scope,
      fingerprint,
      attendant,
      lease_ms: z.number(),
      /** Whether the client says that it has sent this request before. */
      retry: z.boolean(),
      /** For a run that has to be made. */
      run_id: z.string(),
      request_digest: z.string(),
      /** Attendants of the asking gateway whose clients have left. Its others are still connected, or were answered. */
      left: z.array(attendant),
      since: z.number().nullable(),
    }),
    output: z.discriminatedUnion('state', [
      z.object({ state: z.literal('none'), now: z.number() }),
      z.object({ state: z.literal('adopted'), run_id: z.string() }),
      z.object({ state: z.literal('undecided'), since: z.number() }),
    ]),
  },
  /**
   * Says what has become of attendants' clients. The states were read after the database's clock showed `as_of`, which
   * is a `now` or an `asked_at` that it gave earlier.
   */
  reportClients: {
    input: z.object({
      as_of: z.number(),
      lease_ms: z.number(),
      clients: z.array(z.object({ run_id: z.string(), attendant, state: z.enum(['waiting', 'answered', 'left']) })),
    }),
    output: z.object({ now: z.number() }),
  },
  /**
   * Takes a run's lease. With `idempotency_key` it is the run that has this key, or else a new one named `run_id`.
   * Without, the run `run_id` must exist.
   */
  claim: {
    input: z.object({
      scope,
      run_id: z.string(),
      idempotency_key: z.string().nullable(),
      /** Null for a later turn of the chat, which takes the run up only to make its held calls. */
      request_digest: z.string().nullable(),
      lease_ms: z.number(),
      /** Takes over the run's reply, once the claim has succeeded. */
      attendant: attendant.optional(),
    }),
    output: z.discriminatedUnion('state', [
      z.object({ state: z.literal('claimed'), lease, ...journal }),
      z.object({ state: z.literal('finished'), run_id: z.string(), ...journal }),
      z.object({ state: z.enum(['busy', 'conflict', 'missing', 'withdrawn', 'unknown']), run_id: z.string() }),
    ]),
  },
  renew: {
    input: z.object({ scope, lease, lease_ms: z.number() }),
    output: z.object({ state: z.union([z.literal('renewed'), leaseLost]) }),
  },
  /**
   * One transaction, all or nothing: checks the lease, spends the approvals, counts the call, appends `entries` to the
   * journal and `events` to the audit log, and with `release` gives up the lease. A call outside any run has no lease.
   *
   * It is refused as `spent` unless each approval is unspent, unexpired, and approved or the app's own; as
   * `tools_missing` if the tool list has to be sent whole; and as `superseded` if it would open a run for a request
   * whose retry already has one.
   */
  commit: {
    input: z.object({
      scope,
      lease: lease.nullable(),
      /** Creates the run, under fence 1, unless an earlier try has. */
      opening: opening.optional(),
      /** Beside the start entry. Runs with the same list share one copy of it. */
      tools: z.object({ digest: z.string(), text: z.string().optional() }).optional(),
      entries,
      events: z.array(gatewayEventSchema),
      spend: z.array(z.string()),
      counting: counting.optional(),
      /**
       * What the one intent among `events` adds to limits, in the order of its `totals`. The commit is `stale` if a total
       * is on the other side of an enforced limit than the intent says. Otherwise the log gets the totals as they are.
       */
      charges: z.array(chargeSchema).min(1).optional(),
      /** Replaces the run's list of calls. */
      calls: z.array(callSummarySchema).nullable(),
      release: runStatusSchema.exclude(['running', 'withdrawn', 'unknown']).nullable(),
      /** Digests by which `recall` finds the run. */
      answers: z.array(z.string()).optional(),
    }),
    output: z.object({
      state: z.union([z.enum(['committed', 'spent', 'stale', 'tools_missing', 'superseded']), leaseLost]),
    }),
  },
  /**
   * Finds the approval that this call of this run already waits on; or else an unspent one, pending or approved, with
   * the same scope, conversation, idempotency key, audience, digest, terms and rules; or else creates one and logs
   * `event` in the same transaction. No two calls of one run share an approval. A call outside any run has no other way
   * to hear of a rejection, so it is given a rejected approval too, once.
   */
  hold: {
    input: z.object({
      scope,
      /** `call` tells the run's calls apart. */
      place: z.object({ run_id: z.string(), call: z.string() }).nullable(),
      audience,
      digest: z.string(),
      /** A digest of what else must be equal, credentials included. The store keeps only a keyed hash of it. */
      terms: z.string(),
      rules: z.array(holdingRuleSchema),
      event: callEventSchema,
      /** For the approver alone, if `event` has been through redaction. */
      unredacted: unredactedSchema.optional(),
    }),
    output: approvalStateSchema,
  },
  /** The sum in the window of each charge. `revision` is that of the rules which made them. */
  totals: {
    input: z.object({ scope, revision: z.number(), charges: z.array(chargeSchema) }),
    output: z.array(z.string()),
  },
  /** Leaves out ids that are unknown in this scope. */
  approvals: { input: z.object({ scope, ids: z.array(z.string()) }), output: z.array(approvalStateSchema) },
  /** Keeps the result of an approval's one dispatch, encrypted, for the runs that share it. */
  shareResult: { input: z.object({ scope, approval_id: z.string(), result: z.string() }), output: done },
  /**
   * The journals of the runs that have one of the `answers`, and of those among `run_ids` that are finished. Both lists
   * begin with what matters most, since the result ends where it would pass a limit on its size.
   */
  recall: {
    input: z.object({
      scope,
      answers: z.array(z.string()),
      /** More answers, which count only for a run that is unfinished or whose reply is known to have been lost. */
      unanswered: z.array(z.string()).optional(),
      run_ids: z.array(z.string()),
    }),
    output: z.object({
      /** For an answer that several runs gave, two of them. */
      answers: z.array(z.object({ answer: z.string(), run_id: z.string() })),
      journals: z.array(z.object({ run_id: z.string(), entries })),
    }),
  },
  view: { input: z.object({ scope: appScope, run_id: z.string() }), output: runViewSchema.nullable() },
  /** Ends an unfinished run, and expires the unspent approvals that no other run waits on. */
  withdraw: { input: z.object({ scope: appScope, run_id: z.string() }), output: runViewSchema.nullable() },
  /** Expires the unspent approval of a call that was denied or needs another, unless another run waits on it. */
  cancelApproval: {
    input: z.object({
      scope,
      run_id: z.string().nullable(),
      approval_id: z.string(),
      cause: z.enum(['denied', 'replaced', 'cancelled']),
    }),
    output: done,
  },
  /** The facts of a named conversation, after tainting it if `taint` is set. Each change raises its `revision`. */
  conversation: {
    input: z.object({ scope, conversation: z.string(), taint: z.boolean() }),
    output: z.object({ facts: runFactsSchema, revision: z.number() }),
  },
  /** Adds to the texts of a named conversation, which are kept encrypted. The oldest give way. */
  keepPassages: {
    input: z.object({ scope, conversation: z.string(), passages: z.array(passageSchema), ...arrivedAtField }),
    output: done,
  },
  /** Oldest first. */
  passages: { input: z.object({ scope, conversation: z.string() }), output: z.array(passageSchema) },
  /** Keeps a stored response of the Responses API, encrypted, for as long as a journal. Null `text` deletes it. */
  keepResponse: {
    input: z.object({ scope, id: z.string(), text: z.string().nullable(), ...arrivedAtField }),
    output: done,
  },
  response: { input: z.object({ scope: appScope, id: z.string() }), output: z.string().nullable() },
};
export type RunStore = Port<typeof runStoreOperations>;
