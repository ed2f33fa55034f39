import {
  textOf,
  type ModelRequest,
  type RoundInput,
  type ToolChoice,
  type ToolDefinition,
} from '@toolgate/conversation';
import type { Json, JsonObject } from '@toolgate/exact-json';
import type { ProviderProfile } from '../provider-profile';
import { joinNamespaces } from './join-namespaces';
import { turnsToItems } from './turns-to-items';

/**
 * Models that refuse a request for encrypted reasoning. Any other name, such as an Azure deployment's, may be a
 * reasoning model.
 */
export const WITHOUT_REASONING = /^(ft:)?(gpt-[34]|chatgpt-|gpt-5-chat)/;
const ENCRYPTED_REASONING = 'reasoning.encrypted_content';

/** The fields with which a provider keeps nothing, and hands out its reasoning for the history instead. */
export function statelessFields(model: string, include: Json | undefined, encrypts = true): JsonObject {
  const names = new Set(Array.isArray(include) ? include : []);
  if (!encrypts) names.delete(ENCRYPTED_REASONING);
  else if (!WITHOUT_REASONING.test(model)) names.add(ENCRYPTED_REASONING);
  return { store: false, include: [...names] };
}

/**
 * Returns the writer of each round's body. The app's own tools are in `fields` or in the history as it wrote them, so
 * only the MCP tools are added, and those that a search has found, which bring their `entry`.
 */
export function responsesBody(
  { model, stream, fields: given }: ModelRequest,
  tools: readonly ToolDefinition[],
  profile: ProviderProfile,
): (input: RoundInput) => JsonObject {
  // The history is sent whole, so nothing may point at state that the provider keeps.
  const { previous_response_id, conversation, background, ...fields } = given;
  const added = tools.flatMap(({ source, name, description, parameters, options }): Json[] => {
    if (source === undefined) return options?.responses?.entry ? [options.responses.entry] : [];
    // This API takes a function as strict unless told otherwise.
    return [{ type: 'function', name, description, parameters, strict: false }];
  });
  const listed = joinNamespaces([...(Array.isArray(fields.tools) ? fields.tools : []), ...added]);
  const common: JsonObject = {
    model,
    ...fields,
    ...statelessFields(model, fields.include, profile.encrypted_reasoning),
    stream: stream || undefined,
    tools: tools.length > 0 && listed.length > 0 ? listed : undefined,
    parallel_tool_calls: tools.length > 0 ? fields.parallel_tool_calls : undefined,
  };
  return ({ turns, toolChoice }) => {
    const start = Math.max(
      0,
      turns.findIndex(({ role, native }) => role !== 'system' || native),
    );
    const instructions = turns.slice(0, start).map(({ parts }) => textOf(parts));
    return {
      ...common,
      instructions: instructions.join('\n\n') || undefined,
      input: turnsToItems(turns.slice(start), profile.images),
      tool_choice: toolChoice && tools.length > 0 ? responsesToolChoice(toolChoice, tools) : undefined,
    };
  };
}

function responsesToolChoice(choice: ToolChoice, tools: readonly ToolDefinition[]): Json {
  if (choice.mode === 'none' || !choice.names) return choice.mode;
  const references = new Map(tools.map(({ name, options }) => [name, options?.responses?.reference]));
  const named = choice.names.map((name) => references.get(name) ?? { type: 'function', name });
  if (choice.mode === 'required' && named[0] && named.length === 1) return named[0];
  return { type: 'allowed_tools', mode: choice.mode, tools: named };
}
