import { parseInput } from '@toolgate/contracts';
import type { ToolResultPart } from '@toolgate/conversation';
import { isJsonObject, stringifyJson, type Json, type JsonObject } from '@toolgate/exact-json';
import { functionName } from '@toolgate/providers';
import { toolsIn } from '../tools/response-tools';
import { contentParts, contentSchema, isSealed } from './content-schema';

interface OutputContent {
  readonly content: ToolResultPart['content'];
  /** Whether only OpenAI can read a part of it. */
  readonly sealed?: boolean;
}

/** What the app says that one of its tools returned, as the result of a plain function. */
export function outputContent(item: JsonObject, at: readonly PropertyKey[]): OutputContent {
  const { type, output, status } = item;
  const asText = (text: string): OutputContent => ({ content: [{ type: 'text', text }] });
  if (type === 'tool_search_output') {
    const names = toolsIn(item).flatMap((tool) => namesOf(tool, undefined));
    return asText(names.length > 0 ? `These tools can be called now: ${names.join(', ')}` : 'No tool was found.');
  }
  if (type === 'apply_patch_call_output') return asText(stringifyJson({ status, output }));
  if (type === 'shell_call_output') return asText(stringifyJson(output ?? []));
  if (type === 'computer_call_output') return asText('[a screenshot: this model cannot be shown it]');
  const parts = parseInput(contentSchema, output, [...at, 'output']);
  return { content: contentParts(parts), sealed: isSealed(parts) };
}

function namesOf(tool: Json, namespace: Json | undefined): string[] {
  if (!isJsonObject(tool) || typeof tool.name !== 'string') return [];
  if (!Array.isArray(tool.tools)) return [functionName(tool.name, namespace)];
  return tool.tools.flatMap((each) => namesOf(each, tool.name));
}
