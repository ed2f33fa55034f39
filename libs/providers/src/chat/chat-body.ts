import { memoize } from '@toolgate/contracts';
import type { ModelRequest, ResponseFormat, RoundInput, ToolChoice, ToolDefinition } from '@toolgate/conversation';
import { isJsonObject, stringifyJson, type Json, type JsonObject } from '@toolgate/exact-json';
import { matters } from '../hints/drop-hint';
import type { ProviderProfile } from '../provider-profile';
import { ChatHistory } from './chat-history';

const toolText = memoize(({ name, description, parameters, strict, native }: ToolDefinition): string =>
  stringifyJson(
    native?.dialect === 'openai'
      ? native.value
      : { type: 'function', function: { name, description, parameters, strict } },
  ),
);

const MAX_KEPT_BYTES = 65_536;
/** Caches the text of the latest tool list, under the list's last tool. */
const endings = new WeakMap<ToolDefinition, { tools: readonly ToolDefinition[]; bytes: Buffer }>();

/** Returns the writer of each round's body. All but the new turns and the tool choice is bytes that it already has. */
export function chatBody(
  request: ModelRequest,
  tools: readonly ToolDefinition[],
  profile: ProviderProfile,
): (input: RoundInput) => Buffer {
  const { stream_options: streamOptions, ...given } =
    request.dialect === 'openai' ? request.fields : translatedFields(request, profile);
  const fields: JsonObject = { model: request.model, ...given };
  if (tools.length === 0) fields.parallel_tool_calls = undefined;
  if (profile.seed_field !== 'seed' && fields.seed !== undefined) {
    [fields[profile.seed_field], fields.seed] = [fields.seed, undefined];
  }
  if (request.stream) fields.stream = true;
  if (request.stream && profile.stream_options) {
    fields.stream_options = { ...(isJsonObject(streamOptions) ? streamOptions : {}), include_usage: true };
  }
  const head = Buffer.from(`${stringifyJson(fields).slice(0, -1)},"messages":[`);
  const ending = endingWith(tools);
  const history = new ChatHistory(profile);
  return ({ turns, toolChoice }) => {
    if (toolChoice && toolChoice.mode !== 'none' && toolChoice.names && !profile.named_choice) {
      const names = new Set(toolChoice.names);
      const write = chatBody(
        request,
        tools.filter(({ name }) => names.has(name)),
        profile,
      );
      return write({ turns, toolChoice: { mode: toolChoice.mode } });
    }
    const choice =
      tools.length > 0 && toolChoice ? `,"tool_choice":${stringifyJson(chatToolChoice(toolChoice, tools))}` : '';
    return Buffer.concat([head, ...history.write(turns), Buffer.from(`]${choice}`), ending]);
  };
}

/** The end of a body, from its list of tools on. */
function endingWith(tools: readonly ToolDefinition[]): Buffer {
  const last = tools.at(-1);
  if (!last) return Buffer.from('}');
  const known = endings.get(last);
  if (known?.tools.length === tools.length && known.tools.every((tool, at) => tool === tools[at])) return known.bytes;
  const bytes = Buffer.from(`,"tools":[${tools.map(toolText).join(',')}]}`);
  if (bytes.length <= MAX_KEPT_BYTES) endings.set(last, { tools, bytes });
  return bytes;
}

function chatToolChoice(choice: ToolChoice, tools: readonly ToolDefinition[]): Json {
  if (choice.mode === 'none' || !choice.names) return choice.mode;
  const custom = new Set(tools.filter((tool) => tool.native?.value.type === 'custom').map((tool) => tool.name));
  const named = choice.names.map((name): JsonObject => {
    const type = custom.has(name) ? 'custom' : 'function';
    return { type, [type]: { name } };
  });
  if (choice.mode === 'required' && named[0] && named.length === 1) return named[0];
  return { type: 'allowed_tools', allowed_tools: { mode: choice.mode, tools: named } };
}

function translatedFields({ settings }: ModelRequest, profile: ProviderProfile): JsonObject {
  return {
    [profile.max_tokens_field]: settings.maxOutputTokens,
    temperature: settings.temperature,
    top_p: settings.topP,
    stop: settings.stop && [...settings.stop],
    seed: settings.seed,
    presence_penalty: settings.presencePenalty,
    frequency_penalty: settings.frequencyPenalty,
    parallel_tool_calls: settings.parallelToolCalls,
    reasoning_effort: settings.reasoningEffort,
    verbosity: matters(settings, 'verbosity') ? settings.verbosity : undefined,
    service_tier: matters(settings, 'serviceTier') ? settings.serviceTier : undefined,
    prompt_cache_key: settings.promptCacheKey,
    prompt_cache_retention: settings.promptCacheRetention,
    safety_identifier: settings.safetyIdentifier,
    response_format: settings.responseFormat && responseFormat(settings.responseFormat),
  };
}

function responseFormat(format: ResponseFormat): JsonObject {
  if (format.type === 'json') return { type: 'json_object' };
  const { type, name = 'response', ...rest } = format;
  return { type, json_schema: { name, ...rest } };
}
