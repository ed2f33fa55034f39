import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import { z } from 'zod';
import {
  blockList,
  cacheControlSchema,
  documentSchema,
  imageSchema,
  onlyTypes,
  resultContentSchema,
  searchResultSchema,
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
    searchResultSchema,
    z.object({
      type: z.literal('tool_result'),
      ...result,
      status: z.enum(['completed', 'failed'], NOT_BUILT).nullish(),
    }),
  ],
  onlyTypes("'text', 'image', 'document', 'search_result' or 'tool_result'"),
);

/** What a tool that Anthropic runs has left in a history. */
const HOSTED_BLOCKS = [
  'server_tool_use',
  'web_search_tool_result',
  'web_fetch_tool_result',
  'advisor_tool_result',
] as const;

const assistantBlock = z.discriminatedUnion(
  'type',
  [
    textSchema,
    z.object({ type: z.literal('thinking'), thinking: z.string(), signature: z.string().nullish() }),
    z.object({ type: z.literal('redacted_thinking'), data: z.string() }),
    z.object({ type: z.literal('tool_use'), ...call, toolset_name: notBuilt }),
    z.object({ type: z.literal('mcp_tool_use'), ...call, server_name: z.string() }),
    z.object({ type: z.literal('mcp_tool_result'), ...result }),
    z.object({ type: z.literal('mcp_tool_listing') }),
    z.looseObject({ type: z.literal(HOSTED_BLOCKS) }),
  ],
  onlyTypes("text, thinking, 'tool_use', or a block of MCP, a search or the advisor"),
);

const appTool = z.object({ type: z.literal('tool_reference'), name: z.string() });
const newTool = z.object({
  type: z.literal('tool_definition'),
  definition: z.custom<JsonObject>(isJsonObject, 'must be an object'),
});

const systemBlock = z.discriminatedUnion(
  'type',
  [
    textSchema,
    z.object({
      type: z.literal('tool_addition'),
      tool: z.discriminatedUnion('type', [appTool, newTool], "must be 'tool_reference' or 'tool_definition'"),
    }),
    z.object({ type: z.literal('tool_removal'), tool: appTool }),
  ],
  onlyTypes("'text', 'tool_addition' or 'tool_removal'"),
);

export const systemSchema = blockList(textSchema);

export const messageSchema = z.discriminatedUnion(
  'role',
  [
    z.object({ role: z.literal('user'), content: blockList(userBlock) }),
    z.object({ role: z.literal('assistant'), content: blockList(assistantBlock) }),
    z.object({
      role: z.literal('system'),
      content: blockList(systemBlock).nullish(),
      clear_at: z.enum(['never', 'next_user_message']).nullish(),
      output_config: z.looseObject({ effort: z.string().nullish() }).nullish(),
    }),
  ],
  "must be a message whose 'role' is 'user', 'assistant' or 'system'",
);

export type SystemMessage = Extract<z.infer<typeof messageSchema>, { role: 'system' }>;
export type UserBlock = z.infer<typeof userBlock>;
export type AssistantBlock = z.infer<typeof assistantBlock>;
export type CallBlock = Extract<AssistantBlock, { type: 'tool_use' | 'mcp_tool_use' }>;
export type ResultBlock = Extract<UserBlock | AssistantBlock, { type: 'tool_result' | 'mcp_tool_result' }>;
