import { parseInput } from '@toolgate/contracts';
import type { Dialect } from '@toolgate/conversation';
import type { Json, JsonObject } from '@toolgate/exact-json';
import { z } from 'zod';
import type { ApiRequest } from '../../shared/runner';
import { REGEX_SEARCH } from '../search-blocks';
import { parseHistory } from './history';
import { historyToTurns } from './history-to-turns';
import { parseMcpServers } from './mcp-servers';
import { messageSettings } from './message-settings';
import { messageToolChoice, messageToolChoiceSchema } from './message-tool-choice';
import { parseTools } from './message-tools';
import { notBuilt } from './not-built';
import { requestIdentity } from './request-identity';
import { toolList } from './tool-list';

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

/** These depend on state that Anthropic keeps. They are checked first, since such a request lacks part of its history. */
const statefulSchema = z.object({
  thread: notBuilt,
  container: notBuilt,
  compaction: notBuilt,
  resumption: z.object({ token: notBuilt }).nullish(),
});

export const runFieldsSchema = z.object({
  tool_choice: messageToolChoiceSchema.nullish(),
  metadata: z.looseObject({ user_id: z.string().max(512).nullish() }).nullish(),
});

export interface MessageRequest extends ApiRequest {
  /** Set if the request has one of Anthropic's search tools, under whose name the reply then shows each search. */
  readonly searchName: string | undefined;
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
  parseInput(statefulSchema, body);
  const run = parseInput(runFieldsSchema, body);
  const { model, messages, system, tools, tool_choice, mcp_servers, metadata, stream, ...fields } = body;
  const { user_id: user, ...pairs } = run.metadata ?? {};
  const history = parseHistory(system, envelope.messages, kind);
  const offer = parseTools(envelope.tools ?? [], history.toolChanges, kind);
  const { sources, serverNames } = parseMcpServers(envelope.mcp_servers ?? [], offer.toolsets);
  const sorted = messageSettings(fields, {
    user: user || undefined,
    oneCallAtATime: run.tool_choice?.disable_parallel_tool_use ?? false,
    effort: history.effort,
  });
  // Only Anthropic continues an answer that the app has begun.
  const last = history.entries.at(-1);
  const prefill =
    last?.role === 'round' && last.calls.length === 0 ? [`messages[${envelope.messages.length - 1}]`] : [];
  const { tool_choice: choice } = run;

  return {
    api: 'messages',
    model: {
      ...sorted,
      model: envelope.model,
      stream: envelope.stream ?? false,
      dialect: 'anthropic',
      dialectOnly: [...sorted.dialectOnly, ...offer.anthropicOnly, ...prefill],
      dialectHints: [...sorted.dialectHints, ...history.hints],
      headers,
    },
    sources,
    functions: offer.functions,
    serverNames,
    asserted: { user, metadata: pairs },
    readFor: kind,
    hidesRounds: false,
    toolList: (offered) => toolList(offer.entries, offered),
    search: { functions: offer.findable, patterns: offer.searchName === REGEX_SEARCH },
    searchName: offer.searchName,
    prompt: (offered) => ({ turns: historyToTurns(history, offered) }),
    toolChoice: choice ? (offered) => messageToolChoice(choice, offer, offered) : undefined,
    identity: () => requestIdentity(body),
  };
}
