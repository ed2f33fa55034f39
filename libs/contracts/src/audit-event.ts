import { z } from 'zod';
import { originSchema } from './origin';
import { limitTotalSchema } from './rule';

export const decisionSchema = z.enum(['allowed', 'denied', 'pending', 'approved', 'rejected', 'expired']);
export type Decision = z.infer<typeof decisionSchema>;

/** `input_required` is the one that is not final: the source has asked the user, and its question is the result. */
export const outcomeSchema = z.enum(['ok', 'tool_error', 'failed', 'unknown', 'not_run', 'input_required']);
export type Outcome = z.infer<typeof outcomeSchema>;

/** What rules see as `run`. */
export const runFactsSchema = z.object({
  called: z.array(z.string()),
  /** Of a long conversation, how often each tool was called before the first of `called`. Rules see one list. */
  earlier: z.array(z.object({ tool: z.string(), count: z.number() })).optional(),
  tainted: z.boolean(),
});
export type RunFacts = z.infer<typeof runFactsSchema>;

const optionalText = z.string().nullable();

const envelope = {
  version: z.literal(1),
  /** An event that is delivered twice is stored once. */
  id: z.string(),
  tenant: z.string(),
  time: z.string(),
  call_id: z.string(),
};

/**
 * A decision on a call. With a `nonce` it is the intent to dispatch, and the call's outcome is `unknown` until an
 * outcome event says otherwise; without one, nothing was sent. A held call has a `pending` one for each run that
 * waits on it, and then the final one.
 */
export const callEventSchema = z.object({
  ...envelope,
  type: z.literal('call'),
  key: z.string(),
  user: optionalText,
  /** Absent from the events of earlier releases, which verified no user. */
  user_verified: z.boolean().optional(),
  /** These three are absent unless the user is verified. This one is the token's `iss`. */
  user_issuer: z.string().optional(),
  /** Null if the token does not tell them. */
  groups: z.array(z.string()).nullable().optional(),
  /** JSON text, with credentials masked. */
  claims: z.string().optional(),
  call_source: z.string(),
  conversation: optionalText,
  metadata: z.record(z.string(), z.string()),
  run_id: z.string(),
  model: optionalText,
  nonce: optionalText,
  /** On an intent: the longest that the gateway waits for the answer. */
  time_limit_ms: z.number().optional(),
  /** Null when the model named a tool that no source has. */
  source: optionalText,
  inline: z.boolean(),
  tool: z.string(),
  /** The MCP method, if `tool` names a resource or a prompt. */
  method: z.string().optional(),
  fingerprint: optionalText,
  /** JSON text of the definition behind `fingerprint`. A gateway sends it until one such event is stored. */
  definition: z.string().optional(),
  /** JSON text. */
  annotations: z.string(),
  /** The text that was judged and sent. For a call refused as malformed it may not be JSON. */
  arguments: z.string(),
  /** Set if a part of `arguments`, or of a resource's URI in `tool` or `run`, is masked. */
  redacted: z.boolean().optional(),
  /** On an intent to go on with a call whose source has asked: JSON text of the user's answers, in order. */
  answers: z.string().optional(),
  run: runFactsSchema,
  /** Of the first strings and numbers in `arguments` that are not masked, in order. Absent if they were not looked for. */
  origins: z.array(originSchema).optional(),
  /** What `trusted()` answered for any other value, by a digest of that value. */
  trusted_values: z.record(z.string(), z.boolean()).optional(),
  decision: decisionSchema,
  rule: optionalText,
  /** Why it was not allowed outright, as a stable code: `rule`, `not_allowed`, `invalid_arguments` and the like. */
  reason: optionalText,
  /** The names of the rules in monitor mode that applied. Absent if none did. */
  monitored: z.array(z.string()).optional(),
  /** The limits that count the call. Absent if none does. */
  totals: z.array(limitTotalSchema).optional(),
  approval_id: optionalText,
  approver: optionalText,
  approval_reason: optionalText,
  policy_revision: z.number(),
  prompt: optionalText,
});
export type CallEvent = z.infer<typeof callEventSchema>;

/** The fields of a call's event that redaction changes, as its approver sees them. */
export const unredactedSchema = callEventSchema.pick({
  tool: true,
  arguments: true,
  run: true,
  origins: true,
  totals: true,
  prompt: true,
});
export type Unredacted = z.infer<typeof unredactedSchema>;

export const outcomeEventSchema = z.object({
  ...envelope,
  type: z.literal('outcome'),
  outcome: outcomeSchema,
  /**
   * Of the cleaned result: SHA-256 in hex, size in bytes, and its beginning. If the source redacts arguments, the digest
   * is that of the excerpt.
   */
  result: z.object({ digest: z.string(), size: z.number(), excerpt: z.string() }).nullable(),
  /** Such as `truncated`, `redacted`, `output_schema_mismatch` or `session_lost`. */
  flags: z.array(z.string()),
  duration_ms: z.number().nullable(),
});
export type OutcomeEvent = z.infer<typeof outcomeEventSchema>;

/** The flag of a call that `failed` before it reached its server. */
export const NOT_SENT = 'not_sent';

/** Whether the call never left, so that no limit counts it. */
export function saysUnsent({ outcome, flags }: Pick<OutcomeEvent, 'outcome' | 'flags'>): boolean {
  return outcome === 'not_run' || flags.includes(NOT_SENT);
}

/** What a gateway reports. Events may arrive late, twice or out of order. */
export const gatewayEventSchema = z.discriminatedUnion('type', [callEventSchema, outcomeEventSchema]);
export type GatewayEvent = z.infer<typeof gatewayEventSchema>;

/** The bytes allowed for an event's ids, times and field names. */
const ENVELOPE_BYTES = 512;

/** About what an event takes in a queue, found without serialising it. */
export function eventBytes(event: GatewayEvent): number {
  if (event.type === 'outcome') return ENVELOPE_BYTES + (event.result?.excerpt.length ?? 0);
  const { tool, user, conversation, definition, annotations, prompt, claims, groups } = event;
  const texts = [event.arguments, event.answers, tool, user, conversation, definition, annotations, prompt, claims]
    .concat(event.run.called, groups ?? [])
    .concat(Object.entries(event.metadata).flat())
    .concat(event.origins?.flatMap(({ path, tool }) => [path, tool]) ?? [], Object.keys(event.trusted_values ?? {}));
  return texts.reduce((sum, text) => sum + (text?.length ?? 0), ENVELOPE_BYTES);
}
