import { parseInput } from '@toolgate/contracts';
import type { ModelRequest } from '@toolgate/conversation';
import type { Json, JsonObject } from '@toolgate/exact-json';
import { z } from 'zod';
import type { Assertions } from '../../auth/call-context';
import { parseItems, type Item } from './input/parse-items';
import { responseSettings, settingFields } from './response-settings';
import { responseToolChoiceSchema } from './response-tool-choice';
import { responseTools, type ResponseTools } from './response-tools';

const NO_LOGPROBS = 'the gateway returns no log probabilities on this API';
const isList = (value: unknown): boolean => Array.isArray(value);

/** The fields that the gateway acts on or refuses. No provider receives them as they are. */
const ownFields = {
  model: z.string().min(1).max(512),
  input: z
    .custom<string | Json[]>(
      (input) => typeof input === 'string' || isList(input),
      'must be a string or a list of items',
    )
    .nullish(),
  instructions: z.string().nullish(),
  tools: z.custom<Json[]>(isList, 'must be a list').nullish(),
  tool_choice: responseToolChoiceSchema.nullish(),
  max_tool_calls: z.int().min(0).nullish(),
  previous_response_id: z.string().min(1).max(512).nullish(),
  store: z.boolean().nullish(),
  stream: z.boolean().nullish(),
  stream_options: z.object({}).nullish(),
  metadata: z.unknown().optional(),
  background: z.literal(false, 'the gateway has no background mode').nullish(),
  conversation: z.null("the gateway has no Conversations API; use 'previous_response_id'").optional(),
  prompt: z.null("the gateway keeps no prompts; use 'instructions'").optional(),
  context_management: z.tuple([], 'the gateway does not compact conversations').nullish(),
  moderation: z.null('the gateway has no moderation').optional(),
  top_logprobs: z.literal(0, NO_LOGPROBS).nullish(),
};

export const bodySchema = z.object({
  ...ownFields,
  ...settingFields,
  include: z.array(z.string().refine((name) => name !== 'message.output_text.logprobs', NO_LOGPROBS)).nullish(),
  prompt_cache_key: z.string().nullish(),
});

/** A request's body, checked. */
export interface ResponseRequest {
  readonly body: JsonObject;
  readonly given: z.infer<typeof bodySchema>;
  readonly model: ModelRequest;
  readonly tools: ResponseTools;
  readonly input: readonly Item[];
  readonly asserted: Assertions;
}

export function parseResponseRequest(body: JsonObject): ResponseRequest {
  const given = parseInput(bodySchema, body);
  const fields = Object.fromEntries(
    Object.entries(body).filter(([name, value]) => value !== null && !Object.hasOwn(ownFields, name)),
  );
  return {
    body,
    given,
    model: {
      model: given.model,
      stream: given.stream ?? false,
      dialect: 'openai-responses',
      fields,
      headers: {},
      ...responseSettings(given, fields),
    },
    tools: responseTools(given.tools ?? []),
    input: parseItems(given.input ?? []),
    asserted: { user: body.user, safety_identifier: body.safety_identifier, metadata: body.metadata },
  };
}
