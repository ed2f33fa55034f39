import { parseInput } from '@toolgate/contracts';
import type { Dialect } from '@toolgate/conversation';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { z } from 'zod';
import type { ApiRequest } from '../../shared/runner';
import { parseHistory } from './history';
import { historyToTurns } from './history-to-turns';
import { parseMcpServers } from './mcp-servers';
import { messageSettings } from './message-settings';
import { messageToolChoice, messageToolChoiceSchema } from './message-tool-choice';
import { parseTools, toolList } from './message-tools';

const list = z.custom<Json[]>(Array.isArray, 'must be a list');

/** The fields that are checked before choosing between a relay and a run. A relayed request gets no other check. */
export const messageEnvelopeSchema = z.object({
  model: z.string().min(1).max(512),
  messages: list.refine((messages) => messages.length > 0, 'must hold at least one message'),
  tools: list.nullish(),
  mcp_servers: list.nullish(),
  stream: z.boolean().nullish(),
});
export type MessageEnvelope = z.infer<typeof messageEnvelopeSchema>;

export const runFieldsSchema = z.object({
  tool_choice: messageToolChoiceSchema.nullish(),
  metadata: z.looseObject({ user_id: z.string().max(512).nullish() }).nullish(),
});

export interface MessageRequest extends ApiRequest {
  /** The app's name for each server, by label. */
  readonly serverNames: ReadonlyMap<string, string>;
}

/** `kind` is that of the provider which the model belongs to. */
export function parseMessageRequest(
  body: JsonObject,
  envelope: MessageEnvelope,
  kind: Dialect,
  headers: Record<string, string>,
): MessageRequest {
  const run = parseInput(runFieldsSchema, body);
  const { model, messages, system, tools, tool_choice, mcp_servers, metadata, stream, ...fields } = body;
  const { user_id: user, ...pairs } = run.metadata ?? {};
  const { settings, fieldNames, dialectOnly } = messageSettings(fields, run.tool_choice);
  const { entries, functions, toolsets, anthropicOnly } = parseTools(envelope.tools ?? []);
  const { sources, serverNames } = parseMcpServers(envelope.mcp_servers ?? [], toolsets);
  const history = parseHistory(system, envelope.messages, kind);
  // Only Anthropic continues an answer that the app has begun.
  const last = history.at(-1);
  const prefill =
    last?.role === 'round' && last.calls.length === 0 ? [`messages[${envelope.messages.length - 1}]`] : [];

  return {
    api: 'messages',
    model: {
      model: envelope.model,
      stream: envelope.stream ?? false,
      dialect: 'anthropic',
      settings,
      fieldNames,
      fields: user ? { ...fields, metadata: { user_id: user } } : fields,
      dialectOnly: [...dialectOnly, ...anthropicOnly, ...prefill],
      headers,
    },
    sources,
    functions,
    serverNames,
    asserted: { user, metadata: pairs },
    readFor: kind,
    hidesRounds: false,
    toolList: kind === 'anthropic' ? (offered) => toolList(entries, offered) : undefined,
    prompt: (offered) => ({
      turns: historyToTurns(history, offered),
      toolChoice: run.tool_choice ? messageToolChoice(run.tool_choice, functions, offered) : undefined,
    }),
    identity: () => ({
      ...body,
      stream: undefined,
      mcp_servers: envelope.mcp_servers?.filter(isJsonObject).map(({ authorization_token, ...server }) => server),
    }),
  };
}
