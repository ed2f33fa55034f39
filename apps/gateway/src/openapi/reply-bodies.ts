import { answerInputSchema, callSummarySchema, questionViewSchema, runViewSchema } from '@toolgate/contracts';
import { z } from 'zod';
import type { RunSummary } from '../apis/shared/run-summary';

// A reply has its vendor's shape. These name its main fields, and all that the gateway adds.

const typed = z.looseObject({ type: z.string() });
const counts = z.looseObject({}).describe('Summed over all rounds');

const summary = z.object({
  run_id: z.string(),
  status: z.enum(['completed', 'awaiting_approval', 'awaiting_input', 'round_limit']),
  calls: z.array(callSummarySchema),
  approvals: z.array(z.object({ id: z.string(), call_id: z.string() })),
  questions: z.array(questionViewSchema).optional(),
  warnings: z.array(z.string()),
  fallback: z.object({ provider: z.string(), model: z.string() }).optional(),
}) satisfies z.ZodType<RunSummary>;

export const chatCompletion = z.looseObject({
  id: z.string(),
  object: z.literal('chat.completion'),
  choices: z.array(z.looseObject({ message: z.looseObject({ role: z.string() }), finish_reason: z.string() })),
  usage: counts.optional(),
  toolgate: summary.extend({ messages: z.array(z.looseObject({ role: z.string() })).optional() }).optional(),
});

export const response = z.looseObject({
  id: z.string(),
  object: z.literal('response'),
  status: z.string(),
  output: z.array(typed),
  usage: counts.nullish(),
  toolgate: summary.optional(),
});

export const compaction = response.omit({ status: true }).extend({ object: z.literal('response.compaction') });
export const inputTokens = z.looseObject({ object: z.literal('response.input_tokens'), input_tokens: z.int() });

export const inputItems = z.object({
  object: z.literal('list'),
  data: z.array(typed.extend({ id: z.string() })),
  first_id: z.string().nullable(),
  last_id: z.string().nullable(),
  has_more: z.boolean(),
});

export const embeddings = z.looseObject({
  object: z.literal('list'),
  data: z.array(z.looseObject({ index: z.int(), embedding: z.union([z.array(z.number()), z.string()]) })),
});

export const message = z.looseObject({
  id: z.string(),
  type: z.literal('message'),
  content: z.array(typed),
  stop_reason: z.string(),
  usage: counts,
  toolgate: summary.optional(),
});

export const deleted = z.looseObject({ id: z.string(), deleted: z.literal(true) });
export const model = z.object({ id: z.string(), object: z.literal('model'), created: z.int(), owned_by: z.string() });
export const models = z.object({ object: z.literal('list'), data: z.array(model) });
export const run = runViewSchema.extend({ id: z.string(), questions: z.array(questionViewSchema) });
export const answered = z.object({ id: z.string(), action: answerInputSchema.shape.action });
export const connectLink = z.object({ connect_url: z.string(), expires_at: z.string() });
export const clientDocument = z.looseObject({ client_id: z.string() });
export const health = z.object({ status: z.literal('ok') });
export const keySet = z.object({ keys: z.array(z.record(z.string(), z.string())) });

const rpcEnvelope = { jsonrpc: z.literal('2.0'), id: z.union([z.string(), z.int(), z.null()]) };
const rpcFailure = z.looseObject({ code: z.int(), message: z.string() });

export const rpcAnswer = z.object({
  ...rpcEnvelope,
  result: z.looseObject({}).optional(),
  error: rpcFailure.optional(),
});
export const rpcError = z.object({ ...rpcEnvelope, error: rpcFailure });

export const openAiError = z.object({
  error: z.looseObject({
    message: z.string(),
    type: z.string(),
    code: z.string().nullable(),
    param: z.string().nullable(),
    connect_url: z.string().optional(),
  }),
});

export const messageTokens = z.looseObject({ input_tokens: z.int() });

export const anthropicError = z.looseObject({
  type: z.literal('error'),
  error: z.looseObject({ type: z.string(), message: z.string(), connect_url: z.string().optional() }),
});

export const resourceMetadata = z.looseObject({ resource: z.string(), authorization_servers: z.array(z.string()) });
export const serverMetadata = z.looseObject({
  issuer: z.string(),
  authorization_endpoint: z.string(),
  token_endpoint: z.string(),
});
export const registration = z.looseObject({ client_id: z.string(), client_secret: z.string().optional() });
export const tokens = z.object({
  access_token: z.string(),
  token_type: z.literal('Bearer'),
  expires_in: z.int(),
  refresh_token: z.string(),
});
export const empty = z.object({});
export const oauthError = z.object({ error: z.string(), error_description: z.string() });
