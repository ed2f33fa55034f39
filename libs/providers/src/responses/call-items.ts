import type { ToolCallPart, VendorOptions } from '@toolgate/conversation';
import { isJsonObject, stringifyJson, type Json, type JsonObject } from '@toolgate/exact-json';
import { nameTools } from '@toolgate/naming';

/*
 * The Responses API has many types of tool that the app runs, each with items of its own. Everywhere else, each is a
 * plain function. A part keeps the items that it stands for, and a provider of this dialect receives those.
 */

/** The namespace of the tools that have none. */
const DEFAULT_NAMESPACE = 'functions';

/** By the type of a tool that has no name: the field of its call that holds the arguments. */
export const ARGUMENTS_FIELDS: Readonly<Record<string, string>> = {
  local_shell: 'action',
  shell: 'action',
  apply_patch: 'operation',
  tool_search: 'arguments',
  computer: 'action',
};

/** A function call that has only these fields is told in full by its part. */
const PLAIN_FIELDS = new Set(['type', 'call_id', 'name', 'arguments']);
/** Items that the API takes without their id. With one, it may look for the items that were stored beside them. */
const WITHOUT_ID =
  /^(message|compaction|(function|custom_tool|shell|apply_patch)_call|tool_search_\w+|(?!local_shell)\w+_call_output)$/;

/** The name by which a model that has no namespaces knows a tool. */
export function functionName(name: string, namespace: Json | undefined): string {
  if (typeof namespace !== 'string' || namespace === '' || namespace === DEFAULT_NAMESPACE) return name;
  return nameTools([{ label: namespace, tool: name }])[0] as string;
}

/** Whether the provider runs this tool, or ran this call, although its type may also be the app's to run. */
export function runsAtProvider({ type, execution, environment }: JsonObject): boolean {
  if (type === 'tool_search') return execution !== 'client';
  if (type === 'tool_search_call' || type === 'tool_search_output') return execution === 'server';
  return isJsonObject(environment) && environment.type !== 'local';
}

/** The item as a call to a function. Undefined if it is not a call that the app or the gateway has to answer. */
export function itemToCall(item: JsonObject): Omit<ToolCallPart, 'id'> | undefined {
  const call = nameAndArguments(item);
  if (!call) return undefined;
  const sent = asInput(item);
  const isPlain = item.type === 'function_call' && Object.keys(sent).every((field) => PLAIN_FIELDS.has(field));
  return { type: 'tool-call', ...call, options: isPlain ? undefined : carrying([sent]) };
}

/** An item without the fields that only answers have, or that clients add. */
export function asInput(item: JsonObject): JsonObject {
  const { created_by, parsed_arguments, internal_chat_message_metadata_passthrough, ...sent } = item;
  if (WITHOUT_ID.test(asText(item.type))) delete sent.id;
  if (item.type === 'function_call' || item.type === 'custom_tool_call') delete sent.status;
  return sent;
}

/** The options of a part that stands for these items. */
export function carrying(items: JsonObject[]): VendorOptions {
  return { responses: { items } };
}

export function carriedItems({ options }: { options?: VendorOptions }): JsonObject[] | undefined {
  return options?.responses?.items as JsonObject[] | undefined;
}

export function asText(value: Json | undefined): string {
  return typeof value === 'string' ? value : '';
}

function nameAndArguments(item: JsonObject): { name: string; arguments: string } | undefined {
  const name = functionName(asText(item.name), item.namespace);
  if (item.type === 'function_call') {
    return { name, arguments: isJsonObject(item.arguments) ? stringifyJson(item.arguments) : asText(item.arguments) };
  }
  if (item.type === 'custom_tool_call') return { name, arguments: stringifyJson({ input: asText(item.input) }) };
  const [, tool = ''] = /^(\w+)_call$/.exec(asText(item.type)) ?? [];
  if (!Object.hasOwn(ARGUMENTS_FIELDS, tool) || runsAtProvider(item)) return undefined;
  const given = item[ARGUMENTS_FIELDS[tool] as string];
  return { name: tool, arguments: stringifyJson(isJsonObject(given) ? given : {}) };
}
