import type { ModelRequest, ModelSettings, ResponseFormat } from '@toolgate/conversation';
import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import { z } from 'zod';

const number = z.number().nullish();
const word = z.string().nullish();

export const settingFields = {
  max_output_tokens: z.int().positive().nullish(),
  temperature: number,
  top_p: number,
  presence_penalty: number,
  frequency_penalty: number,
  parallel_tool_calls: z.boolean().nullish(),
  truncation: z.enum(['auto', 'disabled']).nullish(),
  service_tier: word,
  prompt_cache_key: word,
  prompt_cache_retention: word,
  safety_identifier: word,
  reasoning: z.looseObject({ effort: word, summary: word, generate_summary: word }).nullish(),
  text: z
    .strictObject({
      verbosity: word,
      format: z
        .discriminatedUnion('type', [
          z.object({ type: z.enum(['text', 'json_object']) }),
          z.object({
            type: z.literal('json_schema'),
            name: z.string().optional(),
            description: word,
            schema: z.custom<JsonObject>(isJsonObject, 'must be a JSON Schema object'),
            strict: z.boolean().nullish(),
          }),
        ])
        .nullish(),
    })
    .nullish(),
};
export type GivenSettings = z.infer<z.ZodObject<typeof settingFields>>;

const FIELD_NAMES: ModelRequest['fieldNames'] = {
  maxOutputTokens: 'max_output_tokens',
  temperature: 'temperature',
  topP: 'top_p',
  presencePenalty: 'presence_penalty',
  frequencyPenalty: 'frequency_penalty',
  parallelToolCalls: 'parallel_tool_calls',
  reasoningEffort: 'reasoning.effort',
  reasoningSummary: 'reasoning.summary',
  responseFormat: 'text.format',
  verbosity: 'text.verbosity',
  serviceTier: 'service_tier',
  promptCacheKey: 'prompt_cache_key',
  promptCacheRetention: 'prompt_cache_retention',
  safetyIdentifier: 'safety_identifier',
};

/** Fields that a provider of another dialect does without, and no app would notice. */
const INCIDENTAL = new Set(['include', 'user', 'client_metadata', 'access_programs', 'storage_routing']);
/** Fields that it does without, with a warning. */
const HINTS = new Set(['prompt_cache_options', 'context_management', 'personality', 'image']);
/** The values with which the other members of `reasoning` ask for nothing. */
const REASONING_DEFAULTS = new Set<unknown>(['auto', 'standard']);

/** Sorts a request's fields into those that any provider may honour and those that only its own dialect can. */
export function responseSettings(
  given: GivenSettings,
  fields: JsonObject,
): Pick<ModelRequest, 'settings' | 'fieldNames'> & { dialectOnly: string[]; dialectHints: string[] } {
  const { effort, summary, generate_summary, ...reasoning } = given.reasoning ?? {};
  const settings = Object.entries({
    maxOutputTokens: given.max_output_tokens,
    temperature: given.temperature,
    topP: given.top_p,
    // Many clients always send the penalties, at their default of 0.
    presencePenalty: given.presence_penalty || null,
    frequencyPenalty: given.frequency_penalty || null,
    parallelToolCalls: given.parallel_tool_calls,
    reasoningEffort: effort,
    reasoningSummary: summary ?? generate_summary,
    responseFormat: responseFormat(given),
    verbosity: given.text?.verbosity,
    serviceTier: given.service_tier,
    promptCacheKey: given.prompt_cache_key,
    promptCacheRetention: given.prompt_cache_retention,
    safetyIdentifier: given.safety_identifier,
  } satisfies { [Name in keyof ModelSettings]: ModelSettings[Name] | null }).filter(
    ([, value]) => value !== null && value !== undefined,
  );

  const others = Object.keys(fields).filter(
    (name) => !Object.hasOwn(settingFields, name) && !INCIDENTAL.has(name) && asksSomething(fields[name]),
  );
  const dialectHints = [
    ...others.filter((name) => HINTS.has(name)),
    ...(given.truncation === 'auto' ? ['truncation'] : []),
    ...Object.entries(reasoning).flatMap(([name, value]) =>
      asksSomething(value) && !REASONING_DEFAULTS.has(value) ? `reasoning.${name}` : [],
    ),
  ];
  const dialectOnly = others.filter((name) => !HINTS.has(name));
  return { settings: Object.fromEntries(settings), fieldNames: FIELD_NAMES, dialectOnly, dialectHints };
}

function asksSomething(value: unknown): boolean {
  if (Array.isArray(value) || isJsonObject(value)) return Object.keys(value).length > 0;
  return value !== false && value !== null;
}

function responseFormat({ text }: GivenSettings): ResponseFormat | undefined {
  const format = text?.format;
  if (format?.type !== 'json_schema') return format?.type === 'json_object' ? { type: 'json' } : undefined;
  return { ...format, description: format.description ?? undefined, strict: format.strict ?? undefined };
}
