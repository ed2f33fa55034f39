import { invalidField } from '@toolgate/contracts';
import type { ToolResultPart } from '@toolgate/conversation';
import { isJsonObject, stringifyJson, type Json } from '@toolgate/exact-json';
import { carrying } from '@toolgate/providers';
import type { PastCall } from './group-rounds';

/** What the model reads as the result of an earlier call. Providers refuse a call that has none. */
export function pastResult({ item, outputs, result, answer }: PastCall, callId: string): ToolResultPart {
  const part = (text: string, isError = true): ToolResultPart => ({
    type: 'tool-result',
    callId,
    content: [{ type: 'text', text }],
    isError,
  });
  if (outputs.length > 0) {
    const options = carrying(outputs.map(({ native }) => native));
    return { type: 'tool-result', callId, content: outputs.flatMap(({ content }) => content), isError: false, options };
  }
  if (item.type === 'app_call') {
    if (item.ifUnanswered) return part(item.ifUnanswered, item.ifUnanswered.startsWith('Error'));
    throw invalidField('input', `the call '${item.callId}' has no output`);
  }
  if (result?.error) return part(errorText(result.error));
  if (typeof result?.output === 'string') return part(result.output, false);
  if (result?.status === 'completed') return part('The call succeeded. Its result is no longer available.', false);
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
