import { parseInput } from '@toolgate/contracts';
import type { ModelRequest } from '@toolgate/conversation';
import type { JsonObject } from '@toolgate/exact-json';
import { z } from 'zod';
import type { Assertions } from '../../auth/call-context';
import type { Item } from './input/item';
import { parseItems } from './input/parse-items';
import { envelopeSchema } from './response-envelope';
import { responseSettings, settingFields, type GivenSettings } from './response-settings';
import type { Conversation } from './stored/stored-responses';
import { needsHostedTool, responseToolChoiceSchema } from './tools/response-tool-choice';
import { responseTools, type ResponseTools } from './tools/response-tools';

const NO_LOGPROBS = 'the gateway returns log probabilities on this API only where it relays the request';
/** Past this many, dropped hints add no more warnings. */
const MAX_HINTS = 32;

/** The fields that the gateway acts on or refuses. No provider receives them as they are. */
const ownFields = {
  ...envelopeSchema.shape,
  instructions: z.string().nullish(),
  tool_choice: responseToolChoiceSchema.nullish(),
  max_tool_calls: z.int().min(0).nullish(),
  stream: z.boolean().nullish(),
  stream_options: z.object({}).nullish(),
  metadata: z.unknown().optional(),
  prompt: z.null("the gateway keeps no prompts; use 'instructions'").optional(),
  moderation: z.null('the gateway has no moderation').optional(),
  top_logprobs: z.literal(0, NO_LOGPROBS).nullish(),
};

export const bodySchema = z.object({
  ...ownFields,
  ...settingFields,
  include: z.array(z.string().refine((name) => name !== 'message.output_text.logprobs', NO_LOGPROBS)).nullish(),
});
const updateSchema = z.object({
  reasoning: z.object({ effort: z.string().nullish() }).nullish(),
  text: settingFields.text,
});

/** A request's body, checked for a run. */
export interface ResponseRequest {
  readonly body: JsonObject;
  readonly given: z.infer<typeof bodySchema>;
  readonly model: ModelRequest;
  readonly tools: ResponseTools;
  /** The items of the stored responses that it continues. */
  readonly earlier: readonly Item[];
  readonly input: readonly Item[];
}

export function assertionsOf({ user, safety_identifier, metadata }: JsonObject): Assertions {
  return { user, safety_identifier, metadata };
}

export function parseResponseRequest(body: JsonObject, conversation: Conversation): ResponseRequest {
  const given = parseInput(bodySchema, body);
  const earlier = parseItems(conversation.earlier, 'previous_response_id');
  const input = parseItems(conversation.input, 'input');
  const written = [...conversation.earlier, ...conversation.input];
  const tools = responseTools(given.tools ?? [], written);
  const fields = Object.fromEntries(
    Object.entries(body).filter(([name, value]) => value !== null && !Object.hasOwn(ownFields, name)),
  );

  const { reasoning, text } = written.reduce<GivenSettings>(updated, {});
  const inForce = { ...given, reasoning: { ...given.reasoning, ...reasoning }, text: { ...given.text, ...text } };
  const { dialectOnly, dialectHints, ...settings } = responseSettings(inForce, fields);
  if (tools.app.unknownType) dialectOnly.push(tools.app.unknownType);
  if (needsHostedTool(given.tool_choice ?? 'auto', tools.app, tools.sources.length > 0)) {
    dialectOnly.push('tool_choice');
  }
  for (const { refusedAs, droppedAs } of [...earlier, ...input]) {
    if (refusedAs) dialectOnly.push(refusedAs);
    if (droppedAs) dialectHints.push(droppedAs);
  }
  const model: ModelRequest = {
    model: given.model,
    stream: given.stream ?? false,
    dialect: 'openai-responses',
    fields: { ...fields, tools: tools.native },
    headers: {},
    ...settings,
    dialectOnly,
    dialectHints: [...new Set(dialectHints)].slice(0, MAX_HINTS),
  };
  return { body, given, model, tools, earlier, input };
}

/** An item can change a setting for the rest of the conversation. */
function updated(changes: GivenSettings, item: JsonObject): GivenSettings {
  if (item.type !== 'configuration_update') return changes;
  const { reasoning, text } = parseInput(updateSchema, item, ['input']);
  return { reasoning: { ...changes.reasoning, ...reasoning }, text: { ...changes.text, ...text } };
}
