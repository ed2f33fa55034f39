import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { playgroundAnswerSchema, ToolgateError, type PlaygroundAnswer } from '@toolgate/contracts';
import { Egress, EgressError, type EgressResponse } from '@toolgate/egress';
import { createParser } from 'eventsource-parser';
import { z } from 'zod';
import { GatewayAddress } from '../platform/gateway-address';

const TIMEOUT_MS = 600_000;
/** Of a stream, most is the frames around its text. */
const MAX_ANSWER_BYTES = 32 * 2 ** 20;

const content = z.object({ content: z.string().nullish() }).optional();

/** A chat completion, one chunk of it, or an error. */
const replySchema = z.union([
  z.object({ error: z.object({ message: z.string() }) }),
  z.object({
    choices: z.array(z.object({ message: content, delta: content })),
    toolgate: playgroundAnswerSchema
      .pick({ status: true, approvals: true, questions: true, warnings: true })
      .optional(),
  }),
]);

export type Completion = Omit<PlaygroundAnswer, 'run_id' | 'ticket'>;

export interface GatewayRequest {
  method: string;
  /** After `/v1/`. */
  path: string;
  key: string;
  headers?: Record<string, string>;
  body?: object;
  /** The statuses, besides 200, that are no failure. */
  accepts?: number[];
  signal: AbortSignal;
}

/** The playground's way to the gateway. Every failure is a `gateway_failed`. */
@Injectable()
export class GatewayClient implements OnApplicationShutdown {
  /** Its own, since traffic between the planes never goes through the outbound proxy. */
  private readonly egress = new Egress();

  constructor(private readonly gateway: GatewayAddress) {}

  onApplicationShutdown(): Promise<void> {
    return this.egress.close();
  }

  /** Resolves with the head of the response. */
  async request({ method, path, key, headers, body, accepts = [], signal }: GatewayRequest): Promise<EgressResponse> {
    const { url } = this.gateway;
    const sending = this.egress.request(
      { entries: [new URL(url).host], setting: 'egress' },
      {
        url: `${url}/v1/${path}`,
        method,
        headers: { authorization: `Bearer ${key}`, ...(body && { 'content-type': 'application/json' }), ...headers },
        body: body && JSON.stringify(body),
        signal,
        timeoutMs: TIMEOUT_MS,
        maxBytes: MAX_ANSWER_BYTES,
      },
    );
    const response = await this.reached(sending);
    if ([200, ...accepts].includes(response.status)) return response;
    throw this.failure(response.status, parseReply(await this.reached(response.text())));
  }

  /**
   * Reads a chat completion, streamed or whole. `onText` gets each piece as it arrives, and an empty one whenever the
   * gateway keeps a silent stream alive.
   */
  async readCompletion(response: EgressResponse, onText: (text: string) => void): Promise<Completion> {
    const completion: Completion = { status: 'completed', text: null, approvals: [], warnings: [] };
    const add = (data: string): void => {
      if (data === '[DONE]') return;
      const reply = parseReply(data);
      if (!reply || 'error' in reply) throw this.failure(response.status, reply);
      Object.assign(completion, reply.toolgate);
      const text = (reply.choices[0]?.message ?? reply.choices[0]?.delta)?.content;
      if (!text) return;
      completion.text = (completion.text ?? '') + text;
      onText(text);
    };
    if (String(response.headers['content-type']).startsWith('text/event-stream')) {
      const parser = createParser({ onEvent: ({ data }) => add(data), onComment: () => onText('') });
      const utf8 = new TextDecoder();
      await this.reached(response.read((chunk) => parser.feed(utf8.decode(chunk, { stream: true }))));
    } else {
      add(await this.reached(response.text()));
    }
    return completion;
  }

  private reached<T>(exchange: Promise<T>): Promise<T> {
    return exchange.catch((cause: unknown) => {
      throw cause instanceof EgressError ? this.noGateway(cause.message) : cause;
    });
  }

  private failure(status: number, reply: ReturnType<typeof parseReply>): ToolgateError {
    if (!reply || !('error' in reply)) return this.noGateway(`HTTP ${status}, and not a chat completion`);
    const what = status === 200 ? 'The run failed' : `The gateway answered ${status}`;
    return new ToolgateError('gateway_failed', `${what}: ${reply.error.message}`);
  }

  private noGateway(reason: string): ToolgateError {
    const advice = 'Check that it runs, and that TOOLGATE_GATEWAY_URL names it.';
    return new ToolgateError(
      'gateway_failed',
      `No answer from a gateway at ${this.gateway.url} (${reason}). ${advice}`,
    );
  }
}

function parseReply(text: string): z.infer<typeof replySchema> | null {
  try {
    return replySchema.parse(JSON.parse(text));
  } catch {
    return null;
  }
}
