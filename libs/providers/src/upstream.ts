import { redactSecrets, ToolgateError, type ProviderPolicy } from '@toolgate/contracts';
import { EgressError, type Allowance, type Egress, type EgressResponse } from '@toolgate/egress';
import { isJsonObject, JsonError, tryParseJson, type Json, type JsonObject } from '@toolgate/exact-json';
import { maskAnswer } from './mask-answer';
import { providerAddress, type ProviderAddress } from './provider-address';
import { ProviderError } from './provider-error';
import type { ProviderProfile } from './provider-profile';
import { maskJson, providerSecrets } from './provider-secrets';
import { errorMessage, errorStatus, retryAfterSeconds } from './read-error';

export interface UpstreamOptions {
  readonly egress: Egress;
  /** The longest silence of a provider, before its answer or within it. */
  readonly timeoutMs: number;
  readonly maxResponseBytes: number;
}

export interface UpstreamRequest {
  /** Absent for a GET. */
  readonly body?: string | Uint8Array;
  readonly headers?: Readonly<Record<string, string>>;
  readonly signal?: AbortSignal;
  /** For the whole request. */
  readonly timeoutMs?: number;
}

const MAX_MESSAGE_LENGTH = 4000;

/** The way to one provider, and the one place where its failures become errors that are safe to show. */
export class Upstream {
  constructor(
    readonly provider: ProviderPolicy,
    private readonly allow: Allowance,
    private readonly options: UpstreamOptions,
    readonly address: ProviderAddress = providerAddress(provider),
  ) {}

  /** The way to the same provider, or to another of its APIs, with another profile. */
  with(profile: ProviderProfile, provider = this.provider): Upstream {
    if (profile === this.address.profile && provider === this.provider) return this;
    return new Upstream(provider, this.allow, this.options, { ...providerAddress(provider), profile });
  }

  /**
   * `path` follows the base URL and may have a query. The answer has the provider's secrets masked. Anything but a 2xx
   * is thrown; pass that through `explain`.
   */
  async send(path: string, { body, headers, signal, timeoutMs }: UpstreamRequest): Promise<EgressResponse> {
    const { base, query, headers: own, defaults } = this.address;
    const { timeout_seconds } = this.provider.options;
    const response = await this.options.egress.request(this.allow, {
      url: base + path + (query && (path.includes('?') ? '&' : '?') + query),
      method: body === undefined ? 'GET' : 'POST',
      headers: Object.assign({}, defaults, headers, own),
      body,
      signal,
      timeoutMs: timeoutMs ?? null,
      idleMs: timeout_seconds ? timeout_seconds * 1000 : this.options.timeoutMs,
      maxBytes: this.options.maxResponseBytes,
    });
    if (response.status < 300) return maskAnswer(response, providerSecrets(this.provider));
    throw await this.refusal(response);
  }

  /** As `send`, with a failure explained. */
  async relay(path: string, request: UpstreamRequest): Promise<EgressResponse> {
    try {
      return await this.send(path, request);
    } catch (error) {
      throw this.explain(error, request.signal);
    }
  }

  /** Turns a failure of the network or of JSON into a `ToolgateError`. Any other error is returned as it is. */
  explain(error: unknown, signal?: AbortSignal): unknown {
    if (signal?.aborted) return signal.reason;
    if (error instanceof JsonError) return this.fault(`sent an answer that ${error.message}`);
    if (!(error instanceof EgressError)) return error;
    const { name } = this.provider;
    if (error.kind === 'denied') return new ToolgateError('egress_denied', `Provider '${name}': ${error.message}`);
    return new ProviderError(`The request to provider '${name}' failed: ${error.message}`, {
      status: error.kind === 'timeout' ? 504 : 502,
      retryable: error.kind === 'dns' || error.kind === 'connect' || error.kind === 'reset',
    });
  }

  /** `problem` completes "Provider 'x' …". */
  fault(problem: string): ProviderError {
    return new ProviderError(`Provider '${this.provider.name}' ${this.mask(problem).slice(0, MAX_MESSAGE_LENGTH)}.`);
  }

  /** An error that the provider wrote, in any of the envelopes in use. Inside a 200 it may carry its own status. */
  reported(envelope: Json | undefined, status?: number, headers: EgressResponse['headers'] = {}): ProviderError {
    const first = Array.isArray(envelope) ? envelope[0] : envelope;
    const error = maskJson(isJsonObject(first) ? (first.error ?? first) : first, providerSecrets(this.provider).all);
    const body: JsonObject = isJsonObject(error) ? error : { message: error };
    const code = status ?? errorStatus(body);
    const message =
      errorMessage(body)?.slice(0, MAX_MESSAGE_LENGTH) ??
      `Provider '${this.provider.name}' ${status ? `answered with HTTP ${status}` : 'reported an error'}.`;
    const hopeless = headers['x-should-retry'] === 'false' || body.code === 'insufficient_quota';
    return new ProviderError(message, {
      status: code !== undefined && code >= 400 && code < 600 ? code : 502,
      body: isJsonObject(error) ? { ...error, message } : undefined,
      param: typeof body.param === 'string' ? body.param : undefined,
      retryAfterSeconds: retryAfterSeconds(headers, body, message),
      retryable: hopeless ? false : undefined,
    });
  }

  mask(text: string): string {
    return redactSecrets(text, providerSecrets(this.provider).all);
  }

  private async refusal(response: EgressResponse): Promise<ProviderError> {
    // The status is worth passing on even if the body cannot be read.
    const text = await response.text().catch(() => '');
    const envelope = tryParseJson(text);
    return this.reported(envelope === undefined ? text.trim() : envelope, response.status, response.headers);
  }
}
