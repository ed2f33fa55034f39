import type { ToolCallPart } from '@toolgate/conversation';
import { isJsonObject, tryParseJson, type JsonObject } from '@toolgate/exact-json';
import { ARGUMENTS_FIELDS, carriedItems } from '@toolgate/providers';
import type { AppName } from '../tools/app-tools';
import { BUILT_IN_TOOLS } from '../tools/built-in-tools';

/**
 * A call as an item of its tool's own type, without ids and status. Arguments that make no such item go out as a
 * function call, which a client answers with an error that the model can read.
 */
export function appCallItem(part: ToolCallPart, known: AppName | undefined, cutShort: boolean): JsonObject {
  const { type = 'function', name = part.name, namespace } = known ?? {};
  const [native] = carriedItems(part) ?? [];
  if (native && native.type !== 'function_call') return native;
  const asFunction = { type: 'function_call', name, namespace, ...native, arguments: part.arguments };
  if (type === 'function') return asFunction;
  if (type === 'custom') return { type: 'custom_tool_call', name, namespace, input: freeText(part.arguments) };

  const written = cutShort ? undefined : tryParseJson(part.arguments);
  if (type === 'tool_search' && isJsonObject(written)) {
    return { type: 'tool_search_call', execution: 'client', arguments: written };
  }
  const action = BUILT_IN_TOOLS.get(type)?.action(written);
  return action ? { type: `${type}_call`, [ARGUMENTS_FIELDS[type] as string]: action } : asFunction;
}

/** A model that was asked for `{ input }` may name the argument otherwise, or write the text alone. */
function freeText(written: string): string {
  const value = tryParseJson(written);
  const [only, other] = isJsonObject(value) ? Object.values(value) : [value];
  const text = (isJsonObject(value) ? value.input : undefined) ?? (other === undefined ? only : undefined);
  return typeof text === 'string' ? text : written;
}
