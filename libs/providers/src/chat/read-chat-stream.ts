import { StringDecoder } from 'node:string_decoder';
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
  const decoder = new StringDecoder();
  const events: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => events.push(event) });
  let begun = false;
  let done = false;

  /** Gives a promise only when `onChoice` has, since a promise for each chunk would cost more than parsing it. */
  function consume(text: string): void | Promise<void> {
    parser.feed(begun ? text : text.replace(/^\uFEFF/, ''));
    begun ||= text !== '';
    return take(events.splice(0).values());
  }

  function take(pending: IterableIterator<EventSourceMessage>): void | Promise<void> {
    for (const { event, data } of pending) {
      const payload = data.trim();
      done ||= payload === '[DONE]';
      if (done) return onDone();
      if (payload === '' || event === 'ping') continue;
      if (event === 'error' && !payload.startsWith('{')) throw upstream.reported(payload);
      const chunk = parseLimitedJson(payload);
      if (!isJsonObject(chunk)) continue;
      if (chunk.error || event === 'error' || chunk.object === 'error') throw upstream.reported(chunk);
      const choice = accumulator.add(chunk);
      const pause = choice && onChoice(choice);
      if (pause) return pause.then(() => take(pending));
    }
  }

  // `[DONE]` ends the round at once. The response is still read to its end, which frees the connection for reuse.
  let onDone: () => void;
  await new Promise<void>((resolve, reject) => {
    onDone = resolve;
    response.read((bytes) => (done ? undefined : consume(decoder.write(bytes)))).then(resolve, reject);
  });
  if (!done) await consume('\n\n');
  return accumulator.finish(done, upstream);
}
