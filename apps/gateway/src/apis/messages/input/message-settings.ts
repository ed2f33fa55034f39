import { parseInput } from '@toolgate/contracts';
import type { ModelRequest, ModelSettings } from '@toolgate/conversation';
import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import { z } from 'zod';
import type { Effort } from './history';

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
  service_tier: z.string().nullish(),
  context_management: z.looseObject({ edits: z.array(z.looseObject({ type: z.string() })).nullish() }).nullish(),
});

/** Anthropic's own hints, each with the value that asks for nothing. */
const HINTS: Record<string, string | undefined> = {
  speed: 'standard',
  // A reply with no verdicts clears no call, so a client that asked for them makes its own check or refuses.
  safeguards: undefined,
  diagnostics: undefined,
  billing_policy: undefined,
  fallback_credit_token: undefined,
  server_timeout_minutes: undefined,
};
/** With `adaptive` the model decides, as any other does when it is told nothing. */
const SHARED_THINKING = new Set(['enabled', 'disabled', 'adaptive']);

type Sorted = Pick<ModelRequest, 'settings' | 'fieldNames' | 'fields'> &
  Record<'dialectOnly' | 'dialectHints' | 'droppedHints', string[]>;

/** What the rest of the request says about the settings. */
interface Elsewhere {
  readonly user: string | undefined;
  readonly oneCallAtATime: boolean;
  readonly effort: Effort | undefined;
}

/** Sorts a request's fields into those that any provider may honour, those that only Anthropic can, and mere hints. */
export function messageSettings(written: JsonObject, elsewhere: Elsewhere): Sorted {
  const given = parseInput(sharedSchema, written);
  const { effort, format, task_budget, ...otherOutput } = given.output_config ?? {};
  const { thinking } = given;
  const settings: ModelSettings = {
    maxOutputTokens: given.max_tokens,
    temperature: given.temperature ?? undefined,
    topP: given.top_p ?? undefined,
    topK: given.top_k ?? undefined,
    stop: given.stop_sequences?.length ? given.stop_sequences : undefined,
    parallelToolCalls: elsewhere.oneCallAtATime ? false : undefined,
    reasoningEffort: elsewhere.effort?.value ?? effort ?? undefined,
    thinkingBudgetTokens: thinking?.type === 'enabled' ? thinking.budget_tokens : undefined,
    responseFormat: format ?? given.output_format ?? undefined,
    serviceTier: given.service_tier === 'standard_only' ? 'default' : undefined,
    safetyIdentifier: elsewhere.user,
  };
  const fieldNames = {
    maxOutputTokens: 'max_tokens',
    temperature: 'temperature',
    topP: 'top_p',
    topK: 'top_k',
    stop: 'stop_sequences',
    parallelToolCalls: 'tool_choice.disable_parallel_tool_use',
    reasoningEffort: elsewhere.effort?.param ?? 'output_config.effort',
    thinkingBudgetTokens: 'thinking',
    responseFormat: format ? 'output_config.format' : 'output_format',
    serviceTier: 'service_tier',
    safetyIdentifier: 'metadata.user_id',
  };

  const { fields, droppedHints } = withoutExtraBlocks(written, given.context_management);
  const own = givenNames(fields).filter((name) => !Object.hasOwn(sharedSchema.shape, name) && name !== 'cache_control');
  const dialectOnly = [
    ...own.filter((name) => !Object.hasOwn(HINTS, name) && !(name === 'inference_geo' && fields[name] === 'global')),
    ...givenNames(otherOutput).map((name) => `output_config.${name}`),
  ];
  const dialectHints = own.filter((name) => Object.hasOwn(HINTS, name) && fields[name] !== HINTS[name]);
  if (task_budget) dialectHints.push('output_config.task_budget');
  if (given.context_management?.edits?.some(clearsSomething)) dialectHints.push('context_management');
  if (thinking && !SHARED_THINKING.has(thinking.type)) dialectHints.push('thinking.type');
  if ((thinking?.display ?? 'summarized') !== 'summarized') dialectHints.push('thinking.display');
  if (elsewhere.effort?.opening) {
    fields.output_config = { ...(written.output_config as JsonObject | null), effort: elsewhere.effort.value };
  }
  if (elsewhere.user) fields.metadata = { user_id: elsewhere.user };
  return { settings, fieldNames, fields, dialectOnly, dialectHints, droppedHints };
}

type ContextManagement = z.infer<typeof sharedSchema>['context_management'];

/** A run cannot hand on what Anthropic answers to these: a fallback, a compaction, or a token to resume with. */
function withoutExtraBlocks(
  { fallbacks, resumption, ...fields }: JsonObject,
  management: ContextManagement,
): Pick<Sorted, 'fields' | 'droppedHints'> {
  const droppedHints = givenNames({ fallbacks, resumption });
  const edits = management?.edits ?? [];
  const kept = edits.filter(({ type }, index) => {
    if (!type.startsWith('clear_')) droppedHints.push(`context_management.edits[${index}]`);
    return type.startsWith('clear_');
  });
  if (kept.length < edits.length) fields.context_management = { ...management, edits: kept } as JsonObject;
  return { fields, droppedHints };
}

function clearsSomething({ type, keep }: { type: string; keep?: unknown }): boolean {
  return type.startsWith('clear_') && (isJsonObject(keep) ? keep.type : keep) !== 'all';
}

function givenNames(fields: Record<string, unknown>): string[] {
  return Object.keys(fields).filter((name) => (fields[name] ?? false) !== false);
}
