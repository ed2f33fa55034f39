import { isJsonObject, tryParseJson, type JsonObject } from '@toolgate/exact-json';
import { demand } from './mock-dialect';

interface Tool {
  type: string;
  name?: string;
  namespace?: string;
  parameters?: unknown;
  strict?: boolean;
  execution?: string;
  tools?: Tool[];
}

interface Body {
  tools?: Tool[];
  input: string | { type?: string; tools?: Tool[] }[];
}

/** By the type of a tool that has no name: the field of its call that holds the arguments. */
const FIELDS: Record<string, string> = {
  local_shell: 'action',
  shell: 'action',
  apply_patch: 'operation',
  tool_search: 'arguments',
};
const HOSTED = /^(web_search|file_search|code_interpreter|image_generation)/;

export const CALL_TYPE = /^(function|custom_tool|local_shell|shell|apply_patch|tool_search)_call$/;

/** The tools that a script can call: by their name after any `namespace__`, or else by their type. */
export function callableTools(body: unknown): [string, Tool][] {
  const { tools = [], input } = body as Body;
  const added = typeof input === 'string' ? [] : input.flatMap((item) => item.tools ?? []);
  return [...tools, ...added]
    .flatMap((tool) => tool.tools?.map((each) => ({ ...each, namespace: tool.name })) ?? tool)
    .filter(({ type, execution }) => !HOSTED.test(type) && (type !== 'tool_search' || execution === 'client'))
    .map((tool) => {
      demand(tool.type in FIELDS || /^(function|custom)$/.test(tool.type), `This mock has no '${tool.type}' tool.`);
      return [scriptName(tool), tool];
    });
}

export function scriptName({ type, name, namespace }: Pick<Tool, 'type' | 'name' | 'namespace'>): string {
  return namespace && namespace !== 'functions' ? `${namespace}__${name}` : (name ?? type.replace(/_call$/, ''));
}

/** A scripted call as the item of its tool's type. A custom tool's text is the argument `input`. */
export function callItem(called: string, written: string, body: unknown): JsonObject {
  const { type = 'function', name = called, namespace } = new Map(callableTools(body)).get(called) ?? {};
  if (type === 'function') return { type: 'function_call', name, namespace, arguments: written };
  const value = tryParseJson(written);
  if (type === 'custom')
    return { type: 'custom_tool_call', name, namespace, input: isJsonObject(value) ? value.input : written };
  return {
    type: `${type}_call`,
    [FIELDS[type] as string]: value,
    execution: type === 'tool_search' ? 'client' : undefined,
  };
}

export function outputTypeOf(callType: string): string {
  return callType === 'tool_search_call' ? 'tool_search_output' : `${callType}_output`;
}
