import type { EgressResponse } from '@toolgate/egress';
import { isJsonObject, parseLimitedJson, type JsonObject } from '@toolgate/exact-json';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import type { Upstream } from '../upstream';
import { CompletionAccumulator } from './completion-accumulator';

/** Reads a stream into a completion. One that has neither a finish reason nor `[DONE]` was cut, and is an error. */
export async function readChatStream(
  response: Pick<EgressResponse, 'read'>,
  upstream: Pick<Upstream, 'fault' | 'reported'>,
  onChoice: (choice: JsonObject) => void | Promise<void>,
): Promise<JsonObject> {
  const accumulator = new CompletionAccumulator();
  const decoder = new TextDecoder();
  const events: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => events.push(event) });
  let done = false;

  async function consume(text: string): Promise<void> {
    parser.feed(text);
    for (const { event, data } of events.splice(0)) {
      const payload = data.trim();
      done ||= payload === '[DONE]';
      if (done) return;
      if (payload === '' || event === 'ping') continue;
      if (event === 'error' && !payload.startsWith('{')) throw upstream.reported(payload);
      const chunk = parseLimitedJson(payload);
      if (!isJsonObject(chunk)) continue;
      if (chunk.error || event === 'error' || chunk.object === 'error') throw upstream.reported(chunk);
      const choice = accumulator.add(chunk);
      const pause = choice && onChoice(choice);
      if (pause) await pause;
    }
  }

  // `[DONE]` ends the round at once. The response is still read to its end, which frees the connection for reuse.
  await new Promise<void>((resolve, reject) => {
    response
      .read(async (bytes) => {
        if (!done) await consume(decoder.decode(bytes, { stream: true }));
        if (done) resolve();
      })
      .then(resolve, reject);
  });
  if (!done) await consume('\n\n');
  return accumulator.finish(done, upstream);
}
