import type { ToolDefinition } from '@toolgate/conversation';
import type { JsonObject } from '@toolgate/exact-json';
import type { Terms } from '../round-sender';
import type { Refusal, Remedy } from './remedy';

const TYPE_FIELD = /\btools[.[]\d+\]?\.type\b|\b(tool|item)[ _]type\b/i;
const TYPE_NAME =
  /\b(additional_tools|namespace|custom_tool_call|tool_search|local_shell|web_search|file_search|code_interpreter|image_generation)|\b(custom|shell|apply_patch|computer)\W{0,2} tool|\b(tool|value|variant|type):? \W{0,2}(custom|shell|apply_patch|computer|clock)/i;
const NOT_KNOWN = /unsupported|unknown|unrecognized|invalid.value|(not|n't) (support|available|enabled|allowed)/i;

/** Whether a server's words say that it lacks one of the Responses API's types of tool, or their items. */
export function refusesToolType(said: string): boolean {
  return TYPE_FIELD.test(said) || (TYPE_NAME.test(said) && NOT_KNOWN.test(said));
}

/** Many servers with a Responses API know only functions, and even OpenAI's models each lack some hosted tool. */
export function toolRemedy({ said, terms, sender }: Refusal): Remedy | undefined {
  const { request, profile } = terms;
  // With such a field, the app has forced a hosted tool or sent something that has no other form.
  if (request.dialect !== 'openai-responses' || request.dialectOnly.length > 0 || !refusesToolType(said)) {
    return undefined;
  }
  const hosted = sender.tools.filter((tool) => tool.hosted);
  const named = hosted.filter(({ name }) => said.includes(name));
  if (named.length > 0) return without(named, terms);
  if (profile.typed_tools) return { lesson: { typed_tools: false } };
  return hosted.length > 0 ? without(hosted, terms) : undefined;
}

function without(lacking: readonly ToolDefinition[], { request, tools }: Terms): Remedy {
  const types = new Set<unknown>(lacking.map(({ native }) => native?.value.type));
  const written = Array.isArray(request.fields.tools) ? (request.fields.tools as JsonObject[]) : [];
  const fields = { ...request.fields, tools: written.filter(({ type }) => !types.has(type)) };
  const names = lacking.map(({ name }) => `'${name}'`).join(', ');
  return {
    change: {
      request: { ...request, fields },
      tools: tools.filter(({ hosted, native }) => !hosted || !types.has(native?.value.type)),
    },
    warning: `Tool ${names} is left out: this model's provider does not have it.`,
  };
}
