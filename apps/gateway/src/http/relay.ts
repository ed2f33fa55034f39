import { Injectable } from '@nestjs/common';
import { ToolgateError, type ProviderPolicy } from '@toolgate/contracts';
import { EgressError, type EgressResponse } from '@toolgate/egress';
import { Providers } from '@toolgate/providers';
import { RunObserver, type ModelOperation, type RoundFacts } from '../platform/run-observer';
import type { HttpExchange } from './http-exchange';
import { relayedUsage } from './relayed-usage';

const PASSED_HEADERS = /^(content-type$|cache-control$|(x|anthropic)-ratelimit-|openai-(processing-ms|version|model)$)/;
/** Of a stream, the chunks that are searched for its usage. */
const LAST_CHUNKS = 4;

export interface RelayOptions {
  /** Follows the provider's base URL. Default: where its kind answers a conversation. */
  readonly path?: string;
  /** Default: the app's, unchanged. */
  readonly body?: Buffer;
  readonly headers?: Readonly<Record<string, string>>;
  /** Gives what the app receives in place of the provider's answer. */
  readonly rewrite?: (answer: EgressResponse) => EgressResponse;
  /** For the trace. Default: `chat`. */
  readonly operation?: ModelOperation;
}

/** Serves a request that needs no run, by passing it to a provider of the same dialect. */
@Injectable()
export class Relay {
  constructor(
    private readonly providers: Providers,
    private readonly observer: RunObserver,
  ) {}

  /** Forwards the request, and the answer as it arrives. It is counted and traced as a model round. */
  async forward(
    provider: ProviderPolicy,
    model: string,
    exchange: HttpExchange,
    options: RelayOptions = {},
  ): Promise<void> {
    const ask = (trace: Record<string, string> | undefined): Promise<RoundFacts> =>
      this.pass(provider, exchange, trace ? { ...options, headers: { ...options.headers, ...trace } } : options);
    await this.observer.round(exchange, provider, model, ask, options.operation);
  }

  /** The same for a request that no model answers, such as a count of tokens. */
  async pass(
    provider: ProviderPolicy,
    exchange: HttpExchange,
    { path, body = exchange.bytes, headers, rewrite }: RelayOptions,
  ): Promise<RoundFacts> {
    const allow = { entries: exchange.policy.snapshot.egress, setting: 'egress' } as const;
    const answer = await this.providers.relay({ provider, allow, path, body, headers, signal: exchange.signal });
    return passOn(rewrite ? rewrite(answer) : answer, provider, exchange);
  }
}

async function passOn(response: EgressResponse, provider: ProviderPolicy, exchange: HttpExchange): Promise<RoundFacts> {
  const headers: Record<string, string | string[]> = {};
  for (const [name, value] of Object.entries(response.headers)) {
    if (value !== undefined && PASSED_HEADERS.test(name)) headers[name] = value;
  }

  const chunks: Buffer[] = [];
  try {
    if (String(headers['content-type']).startsWith('text/event-stream')) {
      const stream = exchange.openStream(response.status, { 'x-accel-buffering': 'no', ...headers });
      await response.read((chunk) => {
        if (chunks.push(chunk) > LAST_CHUNKS) chunks.shift();
        return stream.write(chunk);
      });
      stream.end();
    } else {
      // Read whole, so that an answer that breaks off is still an error with a status.
      await response.read((chunk) => void chunks.push(chunk));
      const body = Buffer.concat(chunks);
      exchange.openStream(response.status, { 'content-length': String(body.length), ...headers }).end(body);
    }
    return { usage: relayedUsage(chunks.slice(-LAST_CHUNKS)) };
  } catch (error) {
    if (!(error instanceof EgressError)) throw error;
    // Ends the event that was cut short, so that the client reads the error as a separate event.
    void exchange.stream?.write('\n\n');
    throw new ToolgateError('provider_error', `The answer of provider '${provider.name}' broke off: ${error.message}`);
  }
}
