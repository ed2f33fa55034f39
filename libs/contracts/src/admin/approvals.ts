import { z } from 'zod';
import { callEventSchema } from '../audit-event';
import { originSchema } from '../origin';
import { approvalStatusSchema, holdingRuleSchema } from '../ports/run-store';
import { limitTotalSchema } from '../rule';
import { pageQuerySchema } from './page';
import { requirementSchema, voteSchema } from './votes';

const optionalText = z.string().nullable();

/** The facts of the held call that an approver sees. One that earlier releases did not store needs a default. */
export const heldCallSchema = callEventSchema
  .pick({
    run_id: true,
    key: true,
    user: true,
    call_source: true,
    conversation: true,
    metadata: true,
    source: true,
    inline: true,
    tool: true,
    arguments: true,
    run: true,
    rule: true,
    prompt: true,
  })
  .extend({
    user_verified: z.boolean().default(false),
    user_issuer: optionalText.default(null),
    /** Where each limit that counts the call stood when it was held. */
    totals: z.array(limitTotalSchema).default([]),
    /** Where each string and number of the arguments came from. */
    origins: z.array(originSchema).default([]),
  });

/** The `metadata` of a call from the playground, which names the member who sent it. */
export const PLAYGROUND_SENDER = { name: 'playground_member', id: 'playground_member_id' } as const;

export const approvalSchema = z.object({
  id: z.string(),
  status: approvalStatusSchema,
  call_id: z.string(),
  ...heldCallSchema.shape,
  /** Large integers keep their digits. */
  arguments: z.record(z.string(), z.unknown()),
  /** The very text that will be sent, for a reader whose JSON parser would round a number. */
  arguments_text: z.string(),
  /** Whether a part of the call is masked in this copy, which is then not the text that will be sent. */
  redacted: z.boolean(),
  /** The rule's message. */
  message: optionalText,
  /** Every rule that holds the call, beginning with `rule`. The approval satisfies these and no other. */
  rules: z.array(holdingRuleSchema),
  /** Whose approvals each of those rules needs. */
  required: z.array(requirementSchema),
  /** Oldest first. */
  votes: z.array(voteSchema),
  /** The member whose vote decided it. */
  approver: optionalText,
  /** The member's id, which stays when the name changes. */
  approver_id: optionalText,
  /** The approver's reason. If nobody decided it, why it expired. */
  reason: optionalText,
  /** Why it expired, decided or not. It did so at `expires_at`. */
  expiry_reason: optionalText,
  /** Whether the call has been dispatched. */
  spent: z.boolean(),
  created_at: z.string(),
  decided_at: optionalText,
  expires_at: z.string(),
  /** Its page in the console. */
  console_url: z.string(),
});
export type Approval = z.infer<typeof approvalSchema>;

/** The approvals that may still change: pending, or approved and not yet spent. It is small enough to poll. */
export const openApprovalsSchema = z.object({
  /** How many are pending in all. */
  pending: z.number(),
  /** The newest 1,000, newest first, each with its number of votes. */
  data: z.array(z.object({ id: z.string(), status: approvalStatusSchema, votes: z.number() })),
});
export type OpenApprovals = z.infer<typeof openApprovalsSchema>;

export const approvalQuerySchema = pageQuerySchema.extend({ status: approvalStatusSchema.optional() });
export type ApprovalQuery = z.infer<typeof approvalQuerySchema>;

export const approvalDecisionSchema = z.strictObject({
  approve: z.boolean('must be true or false'),
  reason: z.string().max(2000).nullable().default(null),
});
export type ApprovalDecision = z.infer<typeof approvalDecisionSchema>;
