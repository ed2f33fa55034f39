import { redactSecrets } from '@toolgate/contracts';
import type { EgressResponse } from '@toolgate/egress';
import { isJsonObject, stringifyJson, tryParseJson, type Json } from '@toolgate/exact-json';
import { maskJson, type ProviderSecrets } from './provider-secrets';

const [LF, CR] = [10, 13];
/** The `type` of what Anthropic's and OpenAI's Responses API send when all is well. */
const ANSWER_TYPE = /^(message|content_block|response\.(?!failed|error))/;

/**
 * A provider's 2xx answer with its secrets masked, and otherwise byte for byte. A stream is passed on in whole lines,
 * so that no secret is cut in two. That delays no event, since an event ends with a line.
 */
export function maskAnswer(response: EgressResponse, secrets: ProviderSecrets): EgressResponse {
  if (secrets.all.length === 0) return response;
  const isDocument = /^application\/json/i.test(String(response.headers['content-type']));
  const masked = (bytes: Buffer): Buffer => {
    if (!secrets.hint.test(bytes.toString('latin1'))) return bytes;
    const text = bytes.toString();
    const clean = maskText(text, secrets);
    return clean === text ? bytes : Buffer.from(clean);
  };
  return {
    status: response.status,
    headers: maskHeaders(response.headers, secrets),
    discard: () => response.discard(),
    text: async () => maskText(await response.text(), secrets),
    async read(onChunk) {
      let held: Buffer[] = [];
      await response.read((chunk) => {
        const end = isDocument ? 0 : endOfLines(chunk);
        if (end === 0) return void held.push(chunk);
        const lines = joined([...held, chunk.subarray(0, end)]);
        held = end < chunk.length ? [chunk.subarray(end)] : [];
        return onChunk(masked(lines));
      });
      if (held.length > 0) await onChunk(masked(joined(held)));
    },
  };
}

function endOfLines(chunk: Buffer): number {
  return chunk.at(-1) === LF ? chunk.length : Math.max(chunk.lastIndexOf(LF), chunk.lastIndexOf(CR)) + 1;
}

function joined(chunks: Buffer[]): Buffer {
  return chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
}

function maskHeaders(headers: EgressResponse['headers'], secrets: ProviderSecrets): EgressResponse['headers'] {
  if (!secrets.hint.test(Object.values(headers).join())) return headers;
  return maskJson(headers, secrets.unmistakable) as EgressResponse['headers'];
}

/** `text` is one JSON document, or else lines. */
function maskText(text: string, secrets: ProviderSecrets): string {
  if (!secrets.hint.test(text)) return text;
  return maskDocument(text, secrets) ?? text.replace(/[^\r\n]+/g, (line) => maskLine(line, secrets));
}

function maskLine(line: string, secrets: ProviderSecrets): string {
  if (!secrets.hint.test(line)) return line;
  const [field = ''] = /^(data|event): ?/.exec(line) ?? [];
  const value = line.slice(field.length);
  const sought = field.startsWith('event') ? secrets.unmistakable : secrets.all;
  return field + (maskDocument(value, secrets) ?? redactSecrets(value, sought));
}

/** Null if the text is not JSON. The white space around it stays, since it may end an event. */
function maskDocument(text: string, secrets: ProviderSecrets): string | null {
  const value = tryParseJson(text);
  if (value === undefined) return null;
  const clean = stringifyJson(maskJson(value, isAnswer(value) ? secrets.unmistakable : secrets.all));
  return clean === stringifyJson(value) ? text : text.replace(text.trim(), () => clean);
}

/** Errors come in too many shapes to list, so whatever is not known as an answer counts as one. */
function isAnswer(value: Json): boolean {
  if (!isJsonObject(value) || value.error) return false;
  const { choices, usage, type, candidates, output, data, models } = value;
  if (Array.isArray(choices)) {
    return choices.length > 0 ? !choices.some((choice) => isJsonObject(choice) && choice.error) : Boolean(usage);
  }
  return (typeof type === 'string' && ANSWER_TYPE.test(type)) || [candidates, output, data, models].some(Array.isArray);
}
