import { z } from 'zod';
import { decisionSchema, outcomeEventSchema, outcomeSchema, runFactsSchema } from '../audit-event';
import { limitTotalSchema } from '../rule';
import { originSchema } from '../origin';
import { loggedEventSchema } from './audit';
import { pageQuerySchema } from './page';
import { ruleListSchema } from './rules';
import { voteSchema } from './votes';

const optionalText = z.string().nullable();

/** What the log knows of one call. With `erased`, the fields that came from payloads are null. */
export const callRecordSchema = z.object({
  id: z.string(),
  time: z.string(),
  key: z.string(),
  user: optionalText,
  /** Whether an issuer's token proved the user, whom otherwise the app only asserts. */
  user_verified: z.boolean(),
  /** That token's `iss`. */
  user_issuer: optionalText,
  /** These two are empty unless the user is verified. `groups` is also null if the token did not tell them. */
  groups: z.array(z.string()).nullable(),
  claims: z.record(z.string(), z.unknown()).nullable(),
  call_source: z.string(),
  conversation: optionalText,
  metadata: z.record(z.string(), z.string()).nullable(),
  /** The run that sent it, or else the first that asked for it. */
  run_id: z.string(),
  /** Every run that asked for it. There are several if they shared its approval. */
  run_ids: z.array(z.string()),
  model: optionalText,
  nonce: optionalText,
  source: optionalText,
  inline: z.boolean(),
  tool: z.string(),
  /** The MCP method. Null once erased. */
  method: optionalText,
  fingerprint: optionalText,
  annotations: z.unknown(),
  /** An object with exact digits, or a string if the model wrote anything else. */
  arguments: z.unknown(),
  /** Whether `redact_arguments` has masked a part of the arguments, or of a resource's URI in `tool` or `run`. */
  redacted: z.boolean(),
  run: runFactsSchema.nullable(),
  /** Where the values of the arguments came from. Null if they were not looked for. */
  origins: z.array(originSchema).nullable(),
  /** What `trusted()` answered for any other value, by a digest of that value. */
  trusted_values: z.record(z.string(), z.boolean()).nullable(),
  decision: decisionSchema,
  rule: optionalText,
  reason: optionalText,
  /** The names of the rules in monitor mode that applied. */
  monitored: z.array(z.string()),
  /** Where each limit that counts the call stood when it was decided. */
  totals: z.array(limitTotalSchema),
  approval_id: optionalText,
  approver: optionalText,
  approver_id: optionalText,
  approval_reason: optionalText,
  /** Every vote on its approval, oldest first. `approver` cast the one that decided. */
  votes: z.array(voteSchema),
  /** When and why its approval expired, decided or not. */
  expired_at: optionalText,
  expiry_reason: optionalText,
  policy_revision: z.number(),
  outcome: outcomeSchema,
  /** Whether it was sent, has no answer yet, and is within its time limit. Its outcome is `unknown` meanwhile. */
  running: z.boolean(),
  result: outcomeEventSchema.shape.result,
  /** Each time that the source asked the user: the beginning of its questions, and JSON text of the answers sent. */
  questions: z.array(z.object({ time: z.string(), asked: optionalText, answers: optionalText })),
  flags: z.array(z.string()),
  duration_ms: z.number().nullable(),
  prompt: optionalText,
  erased: z.boolean(),
});
export type CallRecord = z.infer<typeof callRecordSchema>;

export const callStorySchema = callRecordSchema.extend({ events: z.array(loggedEventSchema) });
export type CallStory = z.infer<typeof callStorySchema>;

const instant = z.iso.datetime({
  offset: true,
  error: 'must be a time such as 2026-01-31T09:00:00Z (in a URL, write + as %2B)',
});

/** Both ends count. */
export const periodSchema = z.strictObject({ from: instant.optional(), to: instant.optional() });
export type Period = z.infer<typeof periodSchema>;

/** `running` and `lost` are the two kinds of `unknown`. A `failure` is `tool_error`, `failed` or `lost`. */
export const outcomeFilterSchema = z.enum([...outcomeSchema.options, 'running', 'lost', 'failure']);
export type OutcomeFilter = z.infer<typeof outcomeFilterSchema>;

export const callFilterSchema = periodSchema.extend({
  source: z.string().optional(),
  tool: z.string().optional(),
  user: z.string().optional(),
  key: z.string().optional(),
  decision: decisionSchema.optional(),
  outcome: outcomeFilterSchema.optional(),
  run_id: z.string().optional(),
  conversation: z.string().optional(),
  approval_id: z.string().optional(),
  approver: z.string().optional(),
  approver_id: z.string().optional(),
  /** A whole string, number or boolean, at any depth. It is also tried without the white space around it. */
  argument: z.string().optional(),
});
export type CallFilter = z.infer<typeof callFilterSchema>;

export const callQuerySchema = callFilterSchema.extend(pageQuerySchema.shape);

export const replayBodySchema = periodSchema.extend({ rules: ruleListSchema });
export type ReplayBody = z.infer<typeof replayBodySchema>;

const effect = z.enum(['allow', 'deny', 'hold']);

export const replayResultSchema = z.object({
  /** Calls that the draft was tried on. */
  examined: z.number(),
  changed: z.number(),
  /** Calls that it could not be tried on: erased, refused before any rule was read, or without a value or origin it needs. */
  skipped: z.number(),
  /** The newest of the changed calls. */
  examples: z.array(
    z.object({
      call: callRecordSchema,
      was: z.object({ effect, rule: optionalText }),
      draft: z.object({ effect, rule: optionalText }),
    }),
  ),
});
export type ReplayResult = z.infer<typeof replayResultSchema>;

const toolFiguresSchema = z.object({
  source: z.string(),
  tool: z.string(),
  /** Dispatched calls, and those of them that the filter `outcome=failure` finds. */
  calls: z.number(),
  failures: z.number(),
  mean_ms: z.number().nullable(),
  max_ms: z.number().nullable(),
});

export const overviewSchema = z.object({
  from: z.string(),
  to: z.string(),
  bucket_seconds: z.number(),
  calls: z.number(),
  /** The period holds more calls than one overview reads, so `from` is later than was asked. */
  truncated: z.boolean(),
  /** Oldest first; empty buckets are left out. */
  series: z.array(
    z.object({
      time: z.string(),
      decision: decisionSchema,
      outcome: outcomeSchema,
      running: z.boolean(),
      calls: z.number(),
    }),
  ),
  slowest: z.array(toolFiguresSchema),
  failing: z.array(toolFiguresSchema),
  /** `failures`: calls to which the source gave no answer (`failed` or `lost`). */
  sources: z.array(
    z.object({
      source: z.string(),
      calls: z.number(),
      failures: z.number(),
      running: z.number(),
      last_time: z.string(),
      /** Of the last call that has ended, if any has. */
      last_outcome: outcomeSchema,
    }),
  ),
  /** All the quarantined events of the tenant. */
  quarantined: z.number(),
});
export type Overview = z.infer<typeof overviewSchema>;
