import { canonicalJson, isJsonObject, tryParseJson, type Json, type JsonObject } from '@toolgate/exact-json';
import { brokeOff, SCATTERED_CALL } from '../round-ending';
import type { AnswerCheck } from './answer-check';

/** The SDK takes a call from the event that ends it, and reads no `status`. Calls are told apart by `output_index`. */
export function responsesCheck(stream: boolean): AnswerCheck {
  const open = new Map<Json | undefined, { name: Json | undefined; text: string }>();
  const ended = new Set<string>();
  let scattered = false;
  let status: Json | undefined;

  function end(index: Json | undefined, item: JsonObject): void {
    const { name, text = '' } = open.get(index) ?? {};
    const identity = canonicalJson([index ?? null, item.call_id ?? null]);
    const renamed = Boolean(name) && name !== item.name;
    scattered ||= renamed || ended.has(identity) || item.status === 'incomplete' || !agree(text, item.arguments);
    open.delete(index);
    ended.add(identity);
  }

  function finish(response: JsonObject): void {
    const calls = Array.isArray(response.output) ? response.output.filter(isCall) : [];
    scattered ||= calls.some((call) => call.status === 'incomplete') || (stream && calls.length > ended.size);
    status ??= response.status;
  }

  return {
    see(event) {
      if (!stream) return finish(event);
      const { type, output_index: index, item, delta, response } = event;
      if (type === 'response.output_item.added' && isCall(item)) {
        scattered ||= open.has(index);
        open.set(index, { name: item.name, text: '' });
      } else if (type === 'response.function_call_arguments.delta' && typeof delta === 'string' && delta !== '') {
        const call = open.get(index) ?? { name: undefined, text: '' };
        call.text += delta;
        open.set(index, call);
      } else if (type === 'response.output_item.done' && isCall(item)) {
        end(index, item);
      } else if ((type === 'response.completed' || type === 'response.incomplete') && isJsonObject(response)) {
        finish(response);
        if (type === 'response.incomplete' && (status ?? 'completed') === 'completed') status = 'incomplete';
      }
    },
    problem() {
      if ((status ?? 'completed') !== 'completed') return brokeOff(status);
      return scattered || open.size > 0 ? SCATTERED_CALL : undefined;
    },
  };
}

function isCall(item: Json | undefined): item is JsonObject {
  return isJsonObject(item) && item.type === 'function_call';
}

/** A proxy may write the arguments anew for the last event. */
function agree(streamed: string, final: Json | undefined): boolean {
  if (streamed.trim() === '' || streamed === final) return true;
  const [first, second] = [tryParseJson(streamed), typeof final === 'string' ? tryParseJson(final) : undefined];
  return first !== undefined && canonicalJson(first) === canonicalJson(second ?? {});
}
