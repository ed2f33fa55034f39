import type { EgressResponse } from '@toolgate/egress';
import { isJsonObject, stringifyJson, tryParseJson, type Json, type JsonObject } from '@toolgate/exact-json';
import { createParser } from 'eventsource-parser';
import type { StoredResponse } from '../stored/response-records';

/** Finds the events that hold a response or a whole item. In the model's text, the quotes would be escaped. */
const WORTH_PARSING = /"response\.(created|queued|in_progress|completed|incomplete|failed|output_item\.done)"/;

/**
 * The answer of a provider that was told to store nothing, as the app expects it: `echoed` are the fields that it sent.
 * `keep` stores the response before its end is passed on, and gives false if it could not.
 */
export function keepAnswer(
  answer: EgressResponse,
  echoed: JsonObject,
  keep: ((response: StoredResponse) => Promise<boolean>) | undefined,
): EgressResponse {
  const streamed: JsonObject[] = [];

  async function finished(written: JsonObject): Promise<JsonObject> {
    const { id, output, error } = written;
    const response = { ...written, ...echoed };
    const listed = Array.isArray(output) ? output.filter(isJsonObject) : [];
    // Some servers give the items only as events.
    const whole = { ...response, output: listed.length > 0 ? listed : streamed };
    const store = keep !== undefined && typeof id === 'string' && !error && (await keep({ ...whole, id }));
    return { ...response, store };
  }

  async function eventData(data: string): Promise<string> {
    const event: Json | undefined = WORTH_PARSING.test(data) ? tryParseJson(data) : undefined;
    if (!isJsonObject(event)) return data;
    if (isJsonObject(event.item)) streamed.push(event.item);
    if (!isJsonObject(event.response)) return data;
    const ends = ['response.completed', 'response.incomplete', 'response.failed'].includes(event.type as string);
    const response = ends ? await finished(event.response) : { ...event.response, ...echoed };
    return stringifyJson({ ...event, response });
  }

  async function readStream(onChunk: Parameters<EgressResponse['read']>[0]): Promise<void> {
    const decoder = new TextDecoder();
    const pieces: (string | { event?: string; data: string })[] = [];
    const parser = createParser({
      onEvent: (event) => pieces.push(event),
      onComment: (comment) => pieces.push(`: ${comment}\n\n`),
    });
    async function feed(text: string): Promise<void> {
      parser.feed(text);
      let written = '';
      for (const piece of pieces.splice(0)) {
        if (typeof piece === 'string') {
          written += piece;
          continue;
        }
        const data = (await eventData(piece.data)).replaceAll('\n', '\ndata: ');
        written += `${piece.event ? `event: ${piece.event}\n` : ''}data: ${data}\n\n`;
      }
      if (written) await onChunk(Buffer.from(written));
    }
    await answer.read((bytes) => feed(decoder.decode(bytes, { stream: true })));
    await feed('\n\n');
  }

  return {
    status: answer.status,
    headers: answer.headers,
    text: () => answer.text(),
    discard: () => answer.discard(),
    async read(onChunk) {
      if (String(answer.headers['content-type']).startsWith('text/event-stream')) return readStream(onChunk);
      const text = await answer.text();
      const response = tryParseJson(text);
      await onChunk(Buffer.from(isJsonObject(response) ? stringifyJson(await finished(response)) : text));
    },
  };
}
