import { parseInput } from '@toolgate/contracts';
import type { ModelRequest, ModelSettings } from '@toolgate/conversation';
import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import { z } from 'zod';
import { notBuilt, NOT_BUILT } from './not-built';

const number = z.number().nullish();
const formatSchema = z.object({
  type: z.literal('json_schema'),
  schema: z.custom<JsonObject>(isJsonObject, 'must be a JSON Schema object'),
});

export const sharedSchema = z.object({
  max_tokens: z.int('must be a whole number of tokens').min(0),
  temperature: number,
  top_p: number,
  top_k: number,
  stop_sequences: z.array(z.string()).nullish(),
  thinking: z
    .object({ type: z.string(), budget_tokens: z.int().min(1).optional(), display: z.string().nullish() })
    .refine(({ type, budget_tokens }) => type !== 'enabled' || budget_tokens, "needs 'budget_tokens'")
    .nullish(),
  output_config: z.looseObject({ effort: z.string().nullish(), format: formatSchema.nullish() }).nullish(),
  output_format: formatSchema.nullish(),
});

/** These keep state at Anthropic, or bring blocks that the loop cannot hand on. */
const statefulSchema = z.object({
  container: notBuilt,
  compaction: notBuilt,
  fallbacks: notBuilt,
  resumption: notBuilt,
  thread: notBuilt,
  context_management: z
    .object({ edits: z.array(z.object({ type: z.string().startsWith('clear_', NOT_BUILT) })).nullish() })
    .nullish(),
});

/** Fields that do not change the answer, so that a provider of another dialect can do without them. */
const INCIDENTAL = new Set(['cache_control', 'service_tier', 'speed']);
/** With `adaptive` the model decides, as any other does when it is told nothing. */
const SHARED_THINKING = new Set(['enabled', 'disabled', 'adaptive']);

/** Sorts a request's fields into those that any provider may honour and those that only Anthropic can. */
export function messageSettings(
  fields: JsonObject,
  choice: { disable_parallel_tool_use?: boolean | null } | null | undefined,
): Pick<ModelRequest, 'settings' | 'fieldNames' | 'dialectOnly'> {
  parseInput(statefulSchema, fields);
  const given = parseInput(sharedSchema, fields);
  const { effort, format, ...otherOutput } = given.output_config ?? {};
  const { thinking } = given;
  const settings: ModelSettings = {
    maxOutputTokens: given.max_tokens,
    temperature: given.temperature ?? undefined,
    topP: given.top_p ?? undefined,
    topK: given.top_k ?? undefined,
    stop: given.stop_sequences?.length ? given.stop_sequences : undefined,
    parallelToolCalls: choice?.disable_parallel_tool_use ? false : undefined,
    reasoningEffort: effort ?? undefined,
    thinkingBudgetTokens: thinking?.type === 'enabled' ? thinking.budget_tokens : undefined,
    responseFormat: format ?? given.output_format ?? undefined,
  };
  const fieldNames = {
    maxOutputTokens: 'max_tokens',
    temperature: 'temperature',
    topP: 'top_p',
    topK: 'top_k',
    stop: 'stop_sequences',
    parallelToolCalls: 'tool_choice.disable_parallel_tool_use',
    reasoningEffort: 'output_config.effort',
    thinkingBudgetTokens: 'thinking',
    responseFormat: format ? 'output_config.format' : 'output_format',
  };
  const dialectOnly = [
    ...givenNames(fields).filter((name) => !Object.hasOwn(sharedSchema.shape, name) && !INCIDENTAL.has(name)),
    ...givenNames(otherOutput).map((name) => `output_config.${name}`),
  ];
  if (thinking && !SHARED_THINKING.has(thinking.type)) dialectOnly.push('thinking.type');
  if ((thinking?.display ?? 'summarized') !== 'summarized') dialectOnly.push('thinking.display');
  return { settings, fieldNames, dialectOnly };
}

function givenNames(fields: Record<string, unknown>): string[] {
  return Object.keys(fields).filter((name) => (fields[name] ?? false) !== false);
}
