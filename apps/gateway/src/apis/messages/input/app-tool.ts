import { fieldName, invalidField, parseInput } from '@toolgate/contracts';
import type { Dialect, ToolDefinition } from '@toolgate/conversation';
import { isJsonObject, stringifyJson, type JsonObject } from '@toolgate/exact-json';
import { z } from 'zod';
import { cacheControlSchema } from './content-blocks';
import { NOT_BUILT } from './not-built';

/** Tools that Anthropic defines and the app runs. */
const DEFINED = /^(bash|text_editor|memory|computer)_\d+$/;
/** Tools that Anthropic runs, and that keep nothing there from one request to the next. */
const HOSTED = /^(web_search|web_fetch|advisor)_\d+$/;

const definedSchema = z.object({ name: z.string().min(1).max(256), defer_loading: z.boolean().nullish() });
export const customSchema = z.looseObject({
  ...definedSchema.shape,
  type: z.literal('custom').nullish(),
  description: z.string().nullish(),
  input_schema: z.custom<JsonObject>(isJsonObject, 'must be a JSON Schema object'),
  input_examples: z.array(z.unknown()).nullish(),
  strict: z.boolean().nullish(),
  cache_control: cacheControlSchema,
  eager_input_streaming: z.boolean().nullish(),
  allowed_callers: z
    .array(z.string())
    .refine((callers) => callers.includes('direct'), `without 'direct' ${NOT_BUILT}`)
    .nullish(),
});

export interface AppTool {
  readonly definition: ToolDefinition;
  /** Whether the model sees it only once a search or a system message has loaded it. */
  readonly deferred: boolean;
  /** Its fields that no other provider can honour. */
  readonly anthropicOnly: readonly string[];
}

export function parseAppTool(value: JsonObject, at: readonly PropertyKey[], kind: Dialect): AppTool {
  const native = { dialect: 'anthropic', value } as const;
  if (typeof value.type === 'string' && value.type !== 'custom') {
    const param = fieldName([...at, 'type']);
    const hosted = HOSTED.test(value.type);
    if (!hosted && !DEFINED.test(value.type)) throw invalidField(param, `'${value.type.slice(0, 64)}' ${NOT_BUILT}`);
    const { name, defer_loading } = parseInput(definedSchema, value, at);
    const definition = { name, parameters: {}, native, hosted };
    return { definition, deferred: defer_loading ?? false, anthropicOnly: hosted ? [] : [param] };
  }
  const tool = parseInput(customSchema, value, at);
  const examples = kind === 'anthropic' ? [] : (tool.input_examples ?? []);
  const description = [tool.description, ...examples.map((input) => `Example input: ${stringifyJson(input)}`)];
  return {
    definition: {
      name: tool.name,
      description: description.filter(Boolean).join('\n') || undefined,
      parameters: tool.input_schema,
      strict: tool.strict ?? undefined,
      native,
    },
    deferred: tool.defer_loading ?? false,
    anthropicOnly: Object.keys(tool).flatMap((name) =>
      Object.hasOwn(customSchema.shape, name) || !tool[name] ? [] : fieldName([...at, name]),
    ),
  };
}
