import { parseInput } from '@toolgate/contracts';
import type { ModelRequest, ModelSettings, ResponseFormat } from '@toolgate/conversation';
import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import { z } from 'zod';

const number = z.number().nullish();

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
  reasoning_effort: z.string().nullish(),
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

/** Fields that do not change the answer, so that a provider of another dialect can do without them. */
const INCIDENTAL = new Set([
  'n',
  'user',
  'safety_identifier',
  'metadata',
  'store',
  'service_tier',
  'prompt_cache_key',
  'prompt_cache_retention',
]);

type ChatSettings = Pick<ModelRequest, 'settings' | 'fieldNames'> & { dialectOnly: string[] };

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
  set('responseFormat', 'response_format', responseFormat(given));

  const dialectOnly = Object.keys(fields).filter(
    (name) => !Object.hasOwn(sharedSchema.shape, name) && !INCIDENTAL.has(name) && (fields[name] ?? false) !== false,
  );
  if (!settings.responseFormat && (given.response_format?.type ?? 'text') !== 'text')
    dialectOnly.push('response_format');
  return { settings, fieldNames, dialectOnly };
}

function responseFormat({ response_format: format }: Shared): ResponseFormat | undefined {
  if (format?.type === 'json_object') return { type: 'json' };
  if (format?.type !== 'json_schema' || !format.json_schema) return undefined;
  return { type: 'json_schema', ...format.json_schema, strict: format.json_schema.strict ?? undefined };
}
