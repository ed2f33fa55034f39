import { Injectable } from '@nestjs/common';
import type { ProviderPolicy } from '@toolgate/contracts';
import { EgressError, type EgressResponse } from '@toolgate/egress';
import { brokenAnswer, ModelGateway, type RelayedRequest } from '@toolgate/providers';
import { actingUser, type Assertions } from '../auth/call-context';
import type { HttpExchange } from './http-exchange';
import type { ResponseStream } from './response-stream';

const PASSED_HEADERS = /^(content-type$|cache-control$|(x|anthropic)-ratelimit-|openai-(processing-ms|version|model)$)/;

export interface RelayOptions extends Omit<RelayedRequest, 'deliver' | 'delivered'> {
  /** What the body says about who acts. */
  readonly asserted: Assertions;
  /** Gives what the app receives in place of the provider's answer. */
  readonly rewrite?: (answer: EgressResponse) => EgressResponse;
}

interface CountRequest {
  readonly path: string;
  /** Default: the app's, unchanged. */
  readonly body?: Buffer;
  readonly headers?: Readonly<Record<string, string>>;
}

/** Serves a request that needs no run, by passing it to a provider of the same dialect. */
@Injectable()
export class Relay {
  constructor(private readonly models: ModelGateway) {}

  /** Forwards the request, and the answer as it arrives. */
  forward(exchange: HttpExchange, options: RelayOptions): Promise<void> {
    const { policy } = exchange;
    const { model, path, body, bytes, headers, runInstead, asserted, rewrite } = options;
    return this.models.relay(
      { policy, user: actingUser(policy, asserted), client: exchange },
      {
        model,
        path,
        body,
        bytes,
        headers,
        runInstead,
        deliver: (answer, mayFallBack) => passOn(rewrite ? rewrite(answer) : answer, exchange, mayFallBack),
        delivered: () => exchange.stream !== undefined,
      },
    );
  }

  /** The same for a count of tokens, which no model answers. */
  async count(provider: ProviderPolicy, exchange: HttpExchange, request: CountRequest): Promise<void> {
    const { path, body = exchange.bytes, headers } = request;
    const answer = await this.models.countTokens(exchange.policy, provider, path, {
      body,
      headers,
      signal: exchange.signal,
    });
    await passOn(answer, exchange, false).catch((error: unknown) => {
      throw error instanceof EgressError ? brokenAnswer(provider, error) : error;
    });
  }
}

/** With `waits`, a stream's head leaves only with its first chunk. */
async function passOn(response: EgressResponse, exchange: HttpExchange, waits: boolean): Promise<void> {
  const headers: Record<string, string | string[]> = {};
  for (const [name, value] of Object.entries(response.headers)) {
    if (value !== undefined && PASSED_HEADERS.test(name)) headers[name] = value;
  }

  if (!String(headers['content-type']).startsWith('text/event-stream')) {
    // Read whole, so that an answer that breaks off is still an error with a status.
    const chunks: Buffer[] = [];
    await response.read((chunk) => void chunks.push(chunk));
    const body = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
    return exchange.openStream(response.status, { 'content-length': String(body.length), ...headers }).end(body);
  }

  const stream = (): ResponseStream =>
    exchange.stream ?? exchange.openStream(response.status, { 'x-accel-buffering': 'no', ...headers });
  if (!waits) stream();
  try {
    await response.read((chunk) => stream().write(chunk));
  } catch (error) {
    // Ends the event that was cut short, so that the client reads the error as a separate event.
    if (error instanceof EgressError) void exchange.stream?.write('\n\n');
    throw error;
  }
  stream().end();
}
