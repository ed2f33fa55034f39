import { z } from 'zod';
import { appToolSchema, chatEnvelopeSchema, runFieldsSchema as chatRunFields } from '../apis/chat/chat-request';
import { sharedSchema as chatSettings } from '../apis/chat/chat-settings';
import { embeddingsEnvelopeSchema } from '../apis/embeddings/embeddings.service';
import { customSchema } from '../apis/messages/input/app-tool';
import { serverSchema, toolsetSchema } from '../apis/messages/input/mcp-servers';
import { messageEnvelopeSchema, runFieldsSchema as messageRunFields } from '../apis/messages/input/message-request';
import { messageSchema, systemSchema } from '../apis/messages/input/message-schema';
import { sharedSchema as messageSettings } from '../apis/messages/input/message-settings';
import { itemSchema } from '../apis/responses/input/item';
import { bodySchema as responseFields } from '../apis/responses/response-request';
import { functionSchema, toolSchema } from '../apis/responses/tools/app-tools';
import { mcpEntrySchema } from '../apis/shared/mcp-entry';
import { assertedSchema } from '../auth/call-context';

// Each API checks a body piece by piece, so that a long history is not copied. These put the pieces together.

const asserted = assertedSchema.pick({ user: true, safety_identifier: true, metadata: true }).shape;

export const chatBody = z.looseObject({
  ...chatEnvelopeSchema.shape,
  ...chatRunFields.shape,
  ...chatSettings.shape,
  ...asserted,
  messages: z.array(z.looseObject({ role: z.string() })).min(1),
  tools: z.array(z.union([mcpEntrySchema, appToolSchema])).nullish(),
});

const untypedMessage = itemSchema.options[0].extend({ type: z.never().optional() });
const otherItem = z
  .looseObject({ type: z.string() })
  .describe("A tool's call or output, a reference, or any other item");

export const responseBody = z.looseObject({
  ...responseFields.shape,
  ...asserted,
  input: z.union([z.string(), z.array(z.union([itemSchema, untypedMessage, otherItem]))]).nullish(),
  tools: z
    .array(z.union([mcpEntrySchema, functionSchema.extend({ type: z.literal('function') }), toolSchema]))
    .nullish(),
});

export const compactBody = responseBody.pick({
  model: true,
  input: true,
  instructions: true,
  previous_response_id: true,
});

export const inputTokensBody = responseBody.pick({
  model: true,
  input: true,
  instructions: true,
  previous_response_id: true,
  tools: true,
});

export const embeddingsBody = z.looseObject({
  ...embeddingsEnvelopeSchema.shape,
  input: z.union([z.string(), z.array(z.unknown())]),
});

export const messageBody = z.looseObject({
  ...messageEnvelopeSchema.shape,
  ...messageRunFields.shape,
  ...messageSettings.shape,
  system: systemSchema.nullish(),
  messages: z.array(messageSchema).min(1),
  mcp_servers: z.array(serverSchema).nullish(),
  tools: z.array(z.union([toolsetSchema, customSchema])).nullish(),
});

export const messageCountBody = messageBody.omit({ max_tokens: true, stream: true });

export const rpcBody = z.looseObject({
  jsonrpc: z.literal('2.0'),
  id: z.union([z.string(), z.int()]).optional(),
  method: z.string(),
  params: z.looseObject({}).optional(),
});
