import { invalidField } from '@toolgate/contracts';
import type { ToolResultPart } from '@toolgate/conversation';
import { isJsonObject, stringifyJson, type Json } from '@toolgate/exact-json';
import { contentParts } from './content-schema';
import type { PastCall } from './group-rounds';

/** What the model reads as the result of an earlier call. Providers refuse a call that has none. */
export function pastResult({ item, result, answer }: PastCall, callId: string): ToolResultPart {
  const part = (text: string, isError = true): ToolResultPart => ({
    type: 'tool-result',
    callId,
    content: [{ type: 'text', text }],
    isError,
  });
  if (result?.type === 'function_call_output') {
    return { type: 'tool-result', callId, content: contentParts(result.output), isError: false };
  }
  if (item.type === 'function_call') {
    if (item.status === 'incomplete') return part('Error: the call was not run: it was cut short.');
    throw invalidField('input', `the function call '${item.call_id}' has no 'function_call_output'`);
  }
  if (result?.error) return part(errorText(result.error));
  if (typeof result?.output === 'string') return part(result.output, false);
  if (result || answer?.approve) return part('Error: the result of this call is missing. The tool may have run.');
  if (!answer) return part('Error: the call was not run: its approval request was not answered.');
  const reason = answer.reason ? `. Reason: ${answer.reason.replace(/\.$/, '')}` : '';
  return part(`Error: the call was not run: the user declined it${reason}.`);
}

function errorText(error: Json): string {
  if (typeof error === 'string') return error;
  if (Array.isArray(error)) return error.map(errorText).join('\n');
  const inner = isJsonObject(error) ? (error.content ?? error.message ?? error.text) : undefined;
  return inner === undefined ? stringifyJson(error) : errorText(inner);
}
