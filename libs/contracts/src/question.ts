import { z } from 'zod';

/** A source's question to the user, as an app is given it. */
export const questionViewSchema = z.object({
  id: z.string(),
  call_id: z.string(),
  source: z.string().nullable(),
  tool: z.string(),
  mode: z.enum(['form', 'url']),
  message: z.string(),
  /** Of a form: a JSON Schema of an object with flat fields. */
  requested_schema: z.record(z.string(), z.unknown()).optional(),
  /** The page that the user is asked to open. */
  url: z.string().optional(),
  expires_at: z.string(),
});
export type QuestionView = z.infer<typeof questionViewSchema>;

export const answerInputSchema = z.strictObject({
  action: z.enum(['accept', 'decline', 'cancel']),
  /** The fields of a form that is accepted. */
  content: z.record(z.string(), z.unknown()).nullish(),
});
export type AnswerInput = z.infer<typeof answerInputSchema>;
