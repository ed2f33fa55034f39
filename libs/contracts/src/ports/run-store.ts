import { z } from 'zod';
import { callEventSchema, decisionSchema, gatewayEventSchema, outcomeSchema, runFactsSchema } from '../audit-event';
import type { Port } from './port';

/** Whose run it is. Under any other scope it does not exist. `key` is the key's name. */
const scope = z.object({ tenant: z.string(), key: z.string(), user: z.string().nullable() });
export type RunScope = z.infer<typeof scope>;

/** A scope whose `user` may be left out, for an app that asks about a run of any of its users. */
const appScope = scope.partial({ user: true });

/** The right to write a run. Each claim raises `fence`, which voids all earlier leases. */
const lease = z.object({ run_id: z.string(), fence: z.number() });
export type Lease = z.infer<typeof lease>;

/** Versioned by the gateway; opaque to the store, which encrypts them. */
const entries = z.array(z.string());

/** `completed` and `round_limit` are final. `interrupted`: nobody holds the lease, and a repeat continues the run. */
const runStatusSchema = z.enum([
  'running',
  'awaiting_approval',
  'interrupted',
  'completed',
  'round_limit',
  'withdrawn',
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

const approvalStateSchema = z.object({
  id: z.string(),
  audience,
  /** Of the first call that was held. A call that shares the approval takes this id. */
  call_id: z.string(),
  /** Binds the source, the tool and the exact arguments. */
  digest: z.string(),
  status: approvalStatusSchema,
  approver: z.string().nullable(),
  reason: z.string().nullable(),
  spent: z.boolean(),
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

export const runStoreOperations = {
  /**
   * Takes a run's lease. With `resume`, the run `run_id` must exist. Otherwise it is the run that has
   * `idempotency_key`, or else a new one named `run_id`.
   */
  claim: {
    input: z.object({
      scope,
      run_id: z.string(),
      resume: z.boolean(),
      idempotency_key: z.string().nullable(),
      request_digest: z.string(),
      lease_ms: z.number(),
    }),
    output: z.discriminatedUnion('state', [
      z.object({ state: z.literal('claimed'), lease, entries }),
      z.object({ state: z.literal('finished'), run_id: z.string(), entries }),
      z.object({ state: z.enum(['busy', 'conflict', 'missing', 'withdrawn']), run_id: z.string() }),
    ]),
  },
  renew: {
    input: z.object({ scope, lease, lease_ms: z.number() }),
    output: z.object({ state: z.union([z.literal('renewed'), leaseLost]) }),
  },
  /**
   * One transaction, all or nothing: checks the lease, spends the approvals, appends `entries` to the journal and
   * `events` to the audit log, and with `release` gives up the lease. A call outside any run has no lease.
   * An approval can be spent once, unexpired, and only if it is approved or its audience is the app; else `spent`.
   */
  commit: {
    input: z.object({
      scope,
      lease: lease.nullable(),
      entries,
      events: z.array(gatewayEventSchema),
      spend: z.array(z.string()),
      /** Replaces the run's list of calls. */
      calls: z.array(callSummarySchema).nullable(),
      release: runStatusSchema.exclude(['running', 'withdrawn']).nullable(),
    }),
    output: z.object({ state: z.union([z.enum(['committed', 'spent']), leaseLost]) }),
  },
  /**
   * Finds the unspent approval, pending or approved, with the same scope, conversation, audience and digest; or else
   * creates one and logs `event` in the same transaction. `run_id` then waits on it. A call outside any run has no
   * other way to hear of a rejection, so with `run_id` null a rejected approval is returned too, once.
   */
  hold: {
    input: z.object({
      scope,
      run_id: z.string().nullable(),
      audience,
      digest: z.string(),
      /** The rule's message, for the approver. */
      message: z.string().nullable(),
      event: callEventSchema,
    }),
    output: approvalStateSchema,
  },
  /** Leaves out ids that are unknown in this scope. */
  approvals: { input: z.object({ scope, ids: z.array(z.string()) }), output: z.array(approvalStateSchema) },
  /** Keeps the result of an approval's one dispatch, encrypted, for the runs that share it. */
  shareResult: { input: z.object({ scope, approval_id: z.string(), result: z.string() }), output: done },
  /** The journal of a finished run, or null. */
  journal: { input: z.object({ scope, run_id: z.string() }), output: entries.nullable() },
  view: { input: z.object({ scope: appScope, run_id: z.string() }), output: runViewSchema.nullable() },
  /** Ends an unfinished run, and expires the unspent approvals that no other run waits on. */
  withdraw: { input: z.object({ scope: appScope, run_id: z.string() }), output: runViewSchema.nullable() },
  /** Expires the unspent approval of a call that was denied after all, unless another run waits on it. */
  forgo: { input: z.object({ scope, run_id: z.string().nullable(), approval_id: z.string() }), output: done },
  /** Adds `facts` to those of a named conversation, and returns the sum. */
  conversation: {
    input: z.object({ scope, conversation: z.string(), facts: runFactsSchema }),
    output: runFactsSchema,
  },
  /** Keeps a stored response of the Responses API, encrypted, for as long as a journal. Null `text` deletes it. */
  keepResponse: { input: z.object({ scope, id: z.string(), text: z.string().nullable() }), output: done },
  response: { input: z.object({ scope: appScope, id: z.string() }), output: z.string().nullable() },
};
export type RunStore = Port<typeof runStoreOperations>;
