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
  reasoning: z
    .strictObject({ effort: word, summary: word, generate_summary: word, mode: word, context: word })
    .nullish(),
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
type Given = z.infer<z.ZodObject<typeof settingFields>>;

const FIELD_NAMES: ModelRequest['fieldNames'] = {
  maxOutputTokens: 'max_output_tokens',
  temperature: 'temperature',
  topP: 'top_p',
  presencePenalty: 'presence_penalty',
  frequencyPenalty: 'frequency_penalty',
  parallelToolCalls: 'parallel_tool_calls',
  reasoningEffort: 'reasoning.effort',
  responseFormat: 'text.format',
};

/** Fields that do not change the answer, so that a provider of another dialect can do without them. */
const INCIDENTAL = new Set([
  'include',
  'user',
  'safety_identifier',
  'client_metadata',
  'service_tier',
  'prompt_cache_key',
  'prompt_cache_options',
  'prompt_cache_retention',
]);

/** Sorts a request's fields into those that any provider may honour and those that only its own dialect can. */
export function responseSettings(
  given: Given,
  fields: JsonObject,
): Pick<ModelRequest, 'settings' | 'fieldNames' | 'dialectOnly'> {
  const { reasoning, text } = given;
  const settings = Object.entries({
    maxOutputTokens: given.max_output_tokens,
    temperature: given.temperature,
    topP: given.top_p,
    // Many clients always send the penalties, at their default of 0.
    presencePenalty: given.presence_penalty || null,
    frequencyPenalty: given.frequency_penalty || null,
    parallelToolCalls: given.parallel_tool_calls,
    reasoningEffort: reasoning?.effort,
    responseFormat: responseFormat(given),
  } satisfies { [Name in keyof ModelSettings]: ModelSettings[Name] | null }).filter(
    ([, value]) => value !== null && value !== undefined,
  );

  const dialectOnly = Object.keys(fields).filter(
    (name) => !Object.hasOwn(settingFields, name) && !INCIDENTAL.has(name) && fields[name] !== false,
  );
  if (given.truncation === 'auto') dialectOnly.push('truncation');
  if ((text?.verbosity ?? 'medium') !== 'medium') dialectOnly.push('text.verbosity');
  if ((reasoning?.mode ?? 'standard') !== 'standard') dialectOnly.push('reasoning.mode');
  if ((reasoning?.context ?? 'auto') !== 'auto') dialectOnly.push('reasoning.context');
  return { settings: Object.fromEntries(settings), fieldNames: FIELD_NAMES, dialectOnly };
}

function responseFormat({ text }: Given): ResponseFormat | undefined {
  const format = text?.format;
  if (format?.type !== 'json_schema') return format?.type === 'json_object' ? { type: 'json' } : undefined;
  return { ...format, description: format.description ?? undefined, strict: format.strict ?? undefined };
}
