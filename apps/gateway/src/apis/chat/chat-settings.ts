import { parseInput } from '@toolgate/contracts';
import type { ModelRequest, ModelSettings, ResponseFormat } from '@toolgate/conversation';
import { isJsonObject, stringifyJson, type Json, type JsonObject } from '@toolgate/exact-json';
import { z } from 'zod';

const number = z.number().nullish();
const word = z.string().nullish();

export const sharedSchema = z.object({
  max_completion_tokens: number,
  max_tokens: number,
  temperature: number,
  top_p: number,
  top_k: number,
  stop: z.union([z.string(), z.array(z.string())], 'must be a string or a list of strings').nullish(),
  seed: z.union([z.number(), z.bigint().transform(Number)], 'must be a number').nullish(),
  presence_penalty: number,
  frequency_penalty: number,
  parallel_tool_calls: z.boolean().nullish(),
  reasoning_effort: word,
  verbosity: word,
  service_tier: word,
  prompt_cache_key: word,
  prompt_cache_retention: word,
  safety_identifier: word,
  response_format: z
    .object({
      type: z.string(),
      json_schema: z
        .object({
          name: z.string().optional(),
          description: z.string().optional(),
          schema: z.custom<JsonObject>(isJsonObject, 'must be a JSON Schema object').default({}),
          strict: z.boolean().nullish(),
        })
        .nullish(),
    })
    .nullish(),
});
type Shared = z.infer<typeof sharedSchema>;

/** Fields that the gateway reads itself, or that say who asks. */
const INCIDENTAL = new Set(['n', 'user', 'metadata']);
/** Fields that tune a provider and leave the answer's meaning alone: OpenAI's, then those of compatible servers. */
const HINTS = new Set([
  ...['store', 'prediction', 'prompt_cache_options'],
  ...['cache_control', 'reasoning', 'include_reasoning', 'thinking', 'enable_thinking', 'usage'],
  ...['min_p', 'top_a', 'repetition_penalty', 'repeat_penalty', 'keep_alive', 'cache_prompt'],
]);
/** Values that ask for what happens anyway, as JSON. */
const NO_OPS = new Map(Object.entries({ top_logprobs: '0', modalities: '["text"]', function_call: '"none"' }));

type ChatSettings = Pick<ModelRequest, 'settings' | 'fieldNames' | 'dialectHints'> & { dialectOnly: string[] };

/** Sorts a request's fields into those that any provider may honour and those that only its own dialect can. */
export function chatSettings(fields: JsonObject): ChatSettings {
  const given = parseInput(sharedSchema, fields);
  const settings: { -readonly [Name in keyof ModelSettings]: ModelSettings[Name] } = {};
  const fieldNames: Partial<Record<keyof ModelSettings, string>> = {};
  const set = <Name extends keyof ModelSettings>(
    name: Name,
    field: string,
    value: ModelSettings[Name] | null,
  ): void => {
    if (value === null || value === undefined) return;
    settings[name] = value;
    fieldNames[name] = field;
  };
  set('maxOutputTokens', 'max_tokens', given.max_tokens);
  set('maxOutputTokens', 'max_completion_tokens', given.max_completion_tokens);
  set('temperature', 'temperature', given.temperature);
  set('topP', 'top_p', given.top_p);
  set('topK', 'top_k', given.top_k);
  set('stop', 'stop', typeof given.stop === 'string' ? [given.stop] : given.stop);
  set('seed', 'seed', given.seed);
  // Many clients always send the penalties, at their default of 0.
  set('presencePenalty', 'presence_penalty', given.presence_penalty || null);
  set('frequencyPenalty', 'frequency_penalty', given.frequency_penalty || null);
  set('parallelToolCalls', 'parallel_tool_calls', given.parallel_tool_calls);
  set('reasoningEffort', 'reasoning_effort', given.reasoning_effort);
  set('verbosity', 'verbosity', given.verbosity);
  set('serviceTier', 'service_tier', given.service_tier);
  set('promptCacheKey', 'prompt_cache_key', given.prompt_cache_key);
  set('promptCacheRetention', 'prompt_cache_retention', given.prompt_cache_retention);
  set('safetyIdentifier', 'safety_identifier', given.safety_identifier);
  set('responseFormat', 'response_format', responseFormat(given));

  const others = Object.keys(fields).filter(
    (name) => !Object.hasOwn(sharedSchema.shape, name) && !INCIDENTAL.has(name) && !isNoOp(name, fields[name]),
  );
  const dialectOnly = others.filter((name) => !HINTS.has(name));
  if (!settings.responseFormat && (given.response_format?.type ?? 'text') !== 'text')
    dialectOnly.push('response_format');
  return { settings, fieldNames, dialectOnly, dialectHints: others.filter((name) => HINTS.has(name)) };
}

function isNoOp(name: string, value: Json | undefined): boolean {
  if ((value ?? false) === false) return true;
  if ((Array.isArray(value) || isJsonObject(value)) && Object.keys(value).length === 0)
    return name !== 'web_search_options';
  return NO_OPS.has(name) && NO_OPS.get(name) === stringifyJson(value);
}

function responseFormat({ response_format: format }: Shared): ResponseFormat | undefined {
  if (format?.type === 'json_object') return { type: 'json' };
  if (format?.type !== 'json_schema' || !format.json_schema) return undefined;
  return { type: 'json_schema', ...format.json_schema, strict: format.json_schema.strict ?? undefined };
}
