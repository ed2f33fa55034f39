import type { EgressResponse } from '@toolgate/egress';
import { isJsonObject, parseLimitedJson, type Json, type JsonObject } from '@toolgate/exact-json';
import { createParser } from 'eventsource-parser';
import type { RoundOptions } from '../model';
import { CUT_STREAM } from '../round-ending';
import type { Upstream } from '../upstream';
import type { AnswerCheck } from './answer-check';
import { hideNumbers } from './exact-arguments';
import type { Aside, Vendor } from './vendor';

/** The SDK is given this address and no key. The real ones are added on the way out. */
export const SDK_BASE_URL = 'https://provider.invalid/v1';
/** Gemini may answer that it has more to say, and the SDK then asks again. */
const MAX_REQUESTS = 8;

interface WireOptions extends Omit<RoundOptions, 'onDelta'> {
  readonly stream: boolean;
  readonly writeBody: (body: JsonObject) => string;
}

/** The SDK's `fetch` for one try at a round. It goes through egress, and sees every answer before the SDK does. */
export class SdkWire {
  requests = 0;
  /** The first thing that went wrong, which the SDK would otherwise wrap in errors of its own. */
  failure: unknown;
  readonly check: AnswerCheck;
  readonly aside: Aside = { refusal: '', native: {} };

  constructor(
    private readonly upstream: Upstream,
    private readonly vendor: Vendor,
    private readonly options: WireOptions,
  ) {
    this.check = vendor.check(options.stream);
  }

  readonly fetch: typeof fetch = async (url, init) => {
    try {
      return await this.send((url as string).slice(SDK_BASE_URL.length), init ?? {});
    } catch (error) {
      throw (this.failure ??= error);
    }
  };

  private async send(path: string, init: RequestInit): Promise<Response> {
    const { headers, signal, stream, writeBody, onAccepted } = this.options;
    if (++this.requests > MAX_REQUESTS) throw this.upstream.fault('did not finish its answer');
    const beta = new Headers(init.headers).get('anthropic-beta');
    const response = await this.upstream.send(path, {
      body: writeBody(JSON.parse(init.body as string) as JsonObject),
      headers: beta ? { ...headers, 'anthropic-beta': beta } : headers,
      signal,
    });
    onAccepted?.();
    if (!stream) return new Response(hideNumbers(this.checked(parseLimitedJson(await response.text())) ?? {}));

    const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
    const writer = writable.getWriter();
    void this.copyEvents(response, writer).catch((error: unknown) => writer.abort((this.failure ??= error)));
    return new Response(readable);
  }

  private async copyEvents(response: EgressResponse, writer: WritableStreamDefaultWriter<Uint8Array>): Promise<void> {
    const decoder = new TextDecoder();
    const payloads: string[] = [];
    const parser = createParser({ onEvent: ({ data }) => payloads.push(data.trim()) });
    let complete = false;
    const copy = async (text: string): Promise<void> => {
      parser.feed(text);
      for (const payload of payloads.splice(0)) {
        if (payload === '' || payload === '[DONE]') continue;
        const event = this.checked(parseLimitedJson(payload));
        if (!event) continue;
        complete ||= this.vendor.isLastEvent(event);
        await writer.write(Buffer.from(`data: ${hideNumbers(event)}\n\n`));
      }
    };
    await response.read((bytes) => copy(decoder.decode(bytes, { stream: true })));
    await copy('\n\n');
    if (!complete) throw this.upstream.fault(CUT_STREAM);
    await writer.close();
  }

  private checked(answer: Json): JsonObject | undefined {
    if (!isJsonObject(answer)) throw this.upstream.fault('sent an answer that is not an object');
    if (answer.type === 'response.failed') throw this.upstream.reported(answer.response);
    if (answer.error || answer.type === 'error') throw this.upstream.reported(answer);
    this.check.see(answer);
    return this.vendor.setAside ? this.vendor.setAside(answer, this.aside) : answer;
  }
}
