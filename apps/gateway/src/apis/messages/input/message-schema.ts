import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import { z } from 'zod';
import {
  blockList,
  cacheControlSchema,
  documentSchema,
  imageSchema,
  onlyTypes,
  resultContentSchema,
  textSchema,
} from './content-blocks';
import { notBuilt, NOT_BUILT } from './not-built';

const call = {
  id: z.string().min(1),
  name: z.string(),
  input: z.custom<JsonObject>(isJsonObject, 'must be an object'),
  cache_control: cacheControlSchema,
};
const result = {
  tool_use_id: z.string(),
  content: resultContentSchema.nullish(),
  is_error: z.boolean().nullish(),
  cache_control: cacheControlSchema,
};

const userBlock = z.discriminatedUnion(
  'type',
  [
    textSchema,
    imageSchema,
    documentSchema,
    z.object({
      type: z.literal('tool_result'),
      ...result,
      status: z.enum(['completed', 'failed'], NOT_BUILT).nullish(),
    }),
  ],
  onlyTypes("'text', 'image', 'document' or 'tool_result'"),
);

const assistantBlock = z.discriminatedUnion(
  'type',
  [
    textSchema,
    z.object({ type: z.literal('thinking'), thinking: z.string(), signature: z.string() }),
    z.object({ type: z.literal('redacted_thinking'), data: z.string() }),
    z.object({ type: z.literal('tool_use'), ...call, toolset_name: notBuilt }),
    z.object({ type: z.literal('mcp_tool_use'), ...call, server_name: z.string() }),
    z.object({ type: z.literal('mcp_tool_result'), ...result }),
    z.object({ type: z.literal('mcp_tool_listing') }),
  ],
  onlyTypes("text, thinking, 'tool_use' or an MCP block"),
);

export const systemSchema = blockList(textSchema);

export const messageSchema = z.discriminatedUnion(
  'role',
  [
    z.object({ role: z.literal('user'), content: blockList(userBlock) }),
    z.object({ role: z.literal('assistant'), content: blockList(assistantBlock) }),
    z.object({
      role: z.literal('system'),
      content: systemSchema,
      clear_at: z.literal('never', NOT_BUILT).nullish(),
      output_config: notBuilt,
    }),
  ],
  "must be a message whose 'role' is 'user', 'assistant' or 'system'",
);

export type UserBlock = z.infer<typeof userBlock>;
export type AssistantBlock = z.infer<typeof assistantBlock>;
export type CallBlock = Extract<AssistantBlock, { type: 'tool_use' | 'mcp_tool_use' }>;
export type ResultBlock = Extract<UserBlock | AssistantBlock, { type: 'tool_result' | 'mcp_tool_result' }>;
