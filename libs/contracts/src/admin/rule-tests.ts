import { z } from 'zod';
import { titleSchema } from './fields';

const MAX_CALLS = 10_000;

const values = z.record(z.string(), z.unknown());

/** Who calls, and what the model was told. In a sequence, what a call sets holds for the calls after it too. */
const situation = {
  user: z.string().nullish(),
  /** With `groups` or `claims`, the user is verified. */
  groups: z.array(z.string()).optional(),
  claims: values.optional(),
  key: z.string().optional(),
  call_source: z.string().optional(),
  metadata: z.record(z.string(), z.string()).optional(),
  time: z.iso.datetime({ offset: true, error: 'must be a time such as 2026-01-31T09:00:00Z' }).optional(),
  system: z.string().optional(),
  /** A message of the user. */
  prompt: z.string().optional(),
};

const call = {
  tool: z.string().regex(/^[\w-]+\/\S(.*\S)?$/, "must be 'label/tool'"),
  args: values.optional(),
  annotations: values.optional(),
  expect: z.enum(['allow', 'deny', 'hold']),
  /** A rule that must be among those that deny or hold the call. */
  rule: z.string().optional(),
  /** The rules in monitor mode that must apply, and no others. */
  monitored: z.array(z.string()).optional(),
  /** Whether a held call is then approved and sent. */
  approved: z.boolean().optional(),
  /** What the tool answers, if the call is sent. */
  result: z.unknown().optional(),
  repeat: z.int().min(1).max(MAX_CALLS).optional(),
  /** Since the call before. */
  after_seconds: z.number().min(0).max(1e9).optional(),
};

const testCallSchema = z.strictObject({ ...situation, ...call });
export type TestCall = z.infer<typeof testCallSchema>;

/** One call, or with `calls` a sequence in one conversation. */
const ruleTestSchema = testCallSchema
  .partial()
  .extend({
    name: titleSchema.optional(),
    calls: z.array(testCallSchema).min(1, 'must hold at least one call').optional(),
  })
  .superRefine((test, context) => {
    const refuse = (field: string, message: string): void =>
      context.addIssue({ code: 'custom', path: [field], message });
    if (!test.calls) {
      for (const field of ['tool', 'expect'] as const) if (test[field] === undefined) refuse(field, 'is required');
      return;
    }
    for (const field of Object.keys(call)) if (field in test) refuse(field, "belongs in an entry of 'calls'");
    if (test.calls.reduce((sum, { repeat = 1 }) => sum + repeat, 0) > MAX_CALLS) {
      refuse('calls', `must hold at most ${MAX_CALLS} calls, with their repeats`);
    }
  });
export type RuleTest = z.infer<typeof ruleTestSchema>;

export const ruleTestListSchema = z.array(ruleTestSchema).max(10_000);
