import { invalidField, parseInput } from '@toolgate/contracts';
import type { ToolDefinition } from '@toolgate/conversation';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { chatMessagesToTurns } from '@toolgate/providers';
import type { SourceRequest } from '@toolgate/tool-call';
import { z } from 'zod';
import { parseMcpEntry, withoutCredentials } from '../shared/mcp-entry';
import type { ApiRequest } from '../shared/runner';
import { chatSettings } from './chat-settings';
import { chatToolChoiceSchema, chatToolChoice } from './chat-tool-choice';

const list = z.custom<Json[]>(Array.isArray, 'must be a list');

/** The fields that are checked before choosing between a relay and a run. A relayed request gets no other check. */
export const chatEnvelopeSchema = z.object({
  model: z.string().min(1).max(512),
  messages: list.refine((messages) => messages.length > 0, 'must hold at least one message'),
  tools: list.nullish(),
  stream: z.boolean().nullish(),
});
type ChatEnvelope = z.infer<typeof chatEnvelopeSchema>;

export const runFieldsSchema = z.object({
  n: z.literal(1, 'must be 1 when the gateway runs the loop').nullish(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
  tool_choice: chatToolChoiceSchema.nullish(),
});

const toolName = z.string().min(1);
export const appToolSchema = z.discriminatedUnion(
  'type',
  [
    z.object({
      type: z.literal('function'),
      function: z.object({
        name: toolName,
        description: z.string().nullish(),
        parameters: z.custom<JsonObject>(isJsonObject, 'must be a JSON Schema object').nullish(),
        strict: z.boolean().nullish(),
      }),
    }),
    z.object({ type: z.literal('custom'), custom: z.object({ name: toolName }) }),
  ],
  "must be 'mcp', 'function' or 'custom'",
);

export function isMcpEntry(tool: Json): tool is JsonObject {
  return isJsonObject(tool) && tool.type === 'mcp';
}

export function parseChatRequest(
  body: JsonObject,
  envelope: ChatEnvelope,
  involvesMcp: boolean,
): { request: ApiRequest; includeUsage: boolean } {
  const run = parseInput(runFieldsSchema, body);
  const { model, messages, tools, tool_choice, stream, stream_options, ...fields } = body;
  if (involvesMcp) {
    if (fields.functions) throw invalidField('functions', "cannot be mixed with MCP servers; use 'tools'");
    // Here `metadata` is for the tools. OpenAI refuses it on a completion that is not stored.
    if (fields.store !== true) fields.metadata = undefined;
  }
  envelope.messages.forEach((message, index) => {
    if (!isJsonObject(message) || typeof message.role !== 'string') {
      throw invalidField(`messages[${index}]`, "must be an object with a 'role'");
    }
  });

  const sources: SourceRequest[] = [];
  const functions: ToolDefinition[] = [];
  envelope.tools?.forEach((tool, index) => {
    const at = ['tools', index];
    if (isMcpEntry(tool)) sources.push(parseMcpEntry(tool, at, { audience: 'approver', fallback: 'never' }));
    else functions.push(appTool(tool, at));
  });
  const { settings, fieldNames, dialectOnly, dialectHints } = chatSettings(fields);
  if (envelope.tools?.some((tool) => isJsonObject(tool) && tool.type === 'custom')) dialectOnly.push('tools');

  const { tool_choice: choice } = run;
  const request: ApiRequest = {
    api: 'chat-completions',
    model: {
      model: envelope.model,
      stream: envelope.stream ?? false,
      dialect: 'openai',
      settings,
      fieldNames,
      fields,
      dialectOnly,
      dialectHints,
      headers: {},
    },
    sources,
    functions,
    asserted: {
      user: body.user,
      safety_identifier: body.safety_identifier,
      metadata: involvesMcp ? body.metadata : null,
    },
    hidesRounds: true,
    prompt: () => ({ turns: chatMessagesToTurns(envelope.messages) }),
    toolChoice: choice ? (offered) => chatToolChoice(choice, functions, offered) : undefined,
    identity: () => ({
      ...body,
      stream: undefined,
      stream_options: undefined,
      tools: envelope.tools?.map((tool) => (isMcpEntry(tool) ? withoutCredentials(tool) : tool)),
    }),
  };
  return { request, includeUsage: run.stream_options?.include_usage ?? false };
}

function appTool(value: Json, at: PropertyKey[]): ToolDefinition {
  const tool = parseInput(appToolSchema, value, at);
  const native = { dialect: 'openai', value: value as JsonObject } as const;
  if (tool.type === 'custom') return { name: tool.custom.name, parameters: {}, native };
  const { name, description, parameters, strict } = tool.function;
  return {
    name,
    description: description ?? undefined,
    parameters: parameters ?? { type: 'object', properties: {} },
    strict: strict ?? undefined,
    native,
  };
}
