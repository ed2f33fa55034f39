import { z } from 'zod';
import { answerInputSchema, questionViewSchema } from '../question';
import { nameSchema } from './fields';

export const consoleSettingsSchema = z.object({
  /** Where apps reach the gateway, without `/v1`. */
  gateway_url: z.string(),
});
export type ConsoleSettings = z.infer<typeof consoleSettingsSchema>;

const headerToken = z.string().regex(/^[\w-]{1,128}$/, 'must be 1 to 128 letters, digits, underscores or hyphens');

/** A run of the playground, and what gives the right to it: its ticket, or else a key of the name that began it. */
export const playgroundRunSchema = z.strictObject({
  run_id: headerToken,
  /** A key of the tenant. */
  key: z.string().trim().min(1, 'must not be empty').max(200).optional(),
  /** From the run's last answer. It stands for the run's key, for this run and this member only. */
  ticket: z.string().max(4000).optional(),
});
export type PlaygroundRun = z.infer<typeof playgroundRunSchema>;

export const playgroundInputSchema = playgroundRunSchema.extend({
  model: z.string().trim().min(1, 'must not be empty').max(256),
  prompt: z.string().min(1, 'must not be empty').max(100_000),
  /** Labels of registered sources. */
  sources: z.array(nameSchema).max(100).default([]),
  user: z.string().max(256).optional(),
  conversation: headerToken.optional(),
  /** Resumes this run. The other fields must be as they were. */
  run_id: headerToken.optional(),
  /** Answers this question first. */
  answer: answerInputSchema.extend({ id: headerToken }).optional(),
  /** Answer with server-sent events: `start`, each `text`, and then `answer` or `error`. */
  stream: z.boolean().optional(),
});
export type PlaygroundInput = z.infer<typeof playgroundInputSchema>;

export const playgroundAnswerSchema = z.object({
  run_id: z.string(),
  ticket: z.string(),
  status: z.enum(['completed', 'awaiting_approval', 'awaiting_input', 'round_limit']),
  text: z.string().nullable(),
  approvals: z.array(z.object({ id: z.string(), call_id: z.string() })),
  questions: z.array(questionViewSchema).optional(),
  warnings: z.array(z.string()),
});
export type PlaygroundAnswer = z.infer<typeof playgroundAnswerSchema>;

export type PlaygroundEvent =
  | { type: 'start'; run_id: string; ticket: string }
  | { type: 'text'; text: string }
  | { type: 'answer'; answer: PlaygroundAnswer }
  | { type: 'error'; message: string };
