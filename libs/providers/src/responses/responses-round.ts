import type { Delta, ModelRequest, ToolDefinition } from '@toolgate/conversation';
import type { EgressResponse } from '@toolgate/egress';
import { isJsonObject, parseLimitedJson, stringifyJson, type JsonObject } from '@toolgate/exact-json';
import { createParser } from 'eventsource-parser';
import type { SendRound } from '../model';
import { CUT_STREAM } from '../round-ending';
import { responsesCheck } from '../sdk/responses-check';
import type { Upstream } from '../upstream';
import { ResponseDeltas } from './response-deltas';
import { fieldsOf, responseToRound } from './response-to-round';
import { responsesBody } from './responses-body';

/**
 * Rounds for an app that speaks the Responses API too, so that every type of tool and item keeps its form. The answer
 * is read as what it is, whether or not a stream was asked for.
 */
export function responsesRoundSender(
  upstream: Upstream,
  request: ModelRequest,
  tools: readonly ToolDefinition[],
): SendRound {
  const writeBody = responsesBody(request, tools, upstream.address.profile);

  function checked(text: string): JsonObject {
    const answer = parseLimitedJson(text);
    if (!isJsonObject(answer)) throw upstream.fault('sent an answer that is not an object');
    if (answer.type === 'response.failed') throw upstream.reported(answer.response);
    if (answer.error || answer.type === 'error') throw upstream.reported(answer);
    return answer;
  }

  return async (input, { signal, headers, onAccepted, onDelta }) => {
    const body = stringifyJson(writeBody(input));
    const answer = await upstream.send('/responses', { body, headers: { ...request.headers, ...headers }, signal });
    onAccepted?.();

    const type = String(answer.headers['content-type']);
    const isStream = request.stream ? !/application\/json/i.test(type) : /event-stream/i.test(type);
    const check = responsesCheck(isStream);
    const deltas = new ResponseDeltas();
    async function deliver(list: readonly Delta[]): Promise<void> {
      if (onDelta) for (const delta of list) await onDelta(delta);
    }

    let response: JsonObject | undefined;
    if (isStream) {
      await readEvents(answer, (data) => {
        const event = checked(data);
        check.see(event);
        if (event.type === 'response.completed' || event.type === 'response.incomplete') {
          response ??= fieldsOf(event.response);
        }
        return deliver(response ? [] : deltas.ofEvent(event));
      });
    } else {
      check.see((response = checked(await answer.text())));
    }
    if (!response) throw upstream.fault(CUT_STREAM);
    const rest = deltas.ofRest(response);
    const whole = isStream ? { ...response, output: deltas.items } : response;
    const round = responseToRound(whole, check, upstream);
    await deliver(rest);
    return round;
  };
}

async function readEvents(answer: EgressResponse, onData: (data: string) => Promise<void>): Promise<void> {
  const decoder = new TextDecoder();
  const payloads: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => payloads.push(data.trim()) });
  async function feed(text: string): Promise<void> {
    parser.feed(text);
    for (const payload of payloads.splice(0)) if (payload !== '' && payload !== '[DONE]') await onData(payload);
  }
  await answer.read((bytes) => feed(decoder.decode(bytes, { stream: true })));
  await feed('\n\n');
}
