import { EgressError, type Egress, type EgressErrorKind, type EgressResponse } from '@toolgate/egress';
import { isJsonObject, TooManyValues, tryParseJson } from '@toolgate/exact-json';
import type { Deadline } from '../deadline';
import type { FailureKind, FailureStep, McpFailure } from '../mcp-failure';
import { readRpcError, rpcFailure, VERSION_UNSUPPORTED } from '../rpc-failure';
import type { Secrets } from '../secrets';
import { lowerCased, type HttpTarget } from '../target';
import { answeredId, StaleSession, TOO_MANY_VALUES } from '../wire';

export interface HttpRequest {
  method: 'GET' | 'POST' | 'DELETE';
  headers: Record<string, string>;
  deadline: Deadline;
  url?: string;
  body?: string;
  maxBytes?: number;
  beforeSend?: () => void | Promise<void>;
  /** The JSON-RPC id in the body. */
  id?: number;
  /** Whether the request names a session, so that a 404 means that the session is gone. */
  inSession?: boolean;
}

const FAILURES: Record<Exclude<EgressErrorKind, 'timeout' | 'aborted'>, { kind: FailureKind; step?: FailureStep }> = {
  denied: { kind: 'denied', step: 'address' },
  registered: { kind: 'registered', step: 'address' },
  dns: { kind: 'unreachable', step: 'address' },
  connect: { kind: 'unreachable', step: 'address' },
  tls: { kind: 'unreachable', step: 'tls' },
  reset: { kind: 'unreachable' },
  redirect: { kind: 'http' },
  too_large: { kind: 'too_large' },
};

/** The codes with which a server that has read a request answers it. */
const REQUEST_ERRORS = new Set<number | undefined>([-32601, -32602, -32603]);
/** Servers built from the SDK's examples say with a 400, and in words alone, that they do not know a session. */
const STALE_WORDS =
  /session[ -]?id|(invalid|unknown|no valid|missing) session|session (not found|expired)|not initialized|protocol version/i;

/** HTTP to one target, with its credentials. Every failure of a request becomes an `McpFailure`. */
export class HttpLink {
  private readonly headers: Record<string, string>;

  constructor(
    private readonly egress: Egress,
    readonly target: HttpTarget,
    readonly secrets: Secrets,
    readonly maxBytes: number,
  ) {
    this.headers = lowerCased(target.headers);
  }

  /** Resolves with a 2xx response. A refused OAuth token is replaced once: the server has not acted on the request. */
  async send(request: HttpRequest): Promise<EgressResponse> {
    const { oauth } = this.target;
    const token = oauth && (await request.deadline.wait(oauth.token(null), 'not_sent'));
    let response = await this.sendOnce(request, token);
    if (response.status < 300) return response;
    const challenge = response.headers['www-authenticate']?.toString() ?? null;
    const renewable = response.status === 401 || (response.status === 403 && challenge?.includes('insufficient_scope'));
    if (oauth && token !== undefined && renewable) {
      response.discard();
      const renewed = await request.deadline.wait(oauth.token({ token, challenge }), 'not_sent');
      response = await this.sendOnce(request, renewed);
      if (response.status < 300) return response;
    }
    throw await this.refusal(request, response);
  }

  /** Translates what sending or reading threw. `answering` is true once the response has begun. */
  translate(error: unknown, deadline: Deadline, answering: boolean): unknown {
    if (error instanceof TooManyValues) return deadline.failure('too_large', TOO_MANY_VALUES, 'unknown');
    if (!(error instanceof EgressError)) return error;
    const delivery = answering || error.sent ? 'unknown' : 'not_sent';
    if (error.kind === 'timeout' || error.kind === 'aborted') return deadline.ended(error.kind, delivery);
    const { kind, step } = FAILURES[error.kind];
    return deadline.failure(kind, `${error.message}.`, delivery, undefined, step);
  }

  private async sendOnce(request: HttpRequest, token: string | undefined): Promise<EgressResponse> {
    const { deadline, method, body, url = this.target.url, maxBytes = this.maxBytes } = request;
    const headers = Object.assign({}, this.headers, request.headers);
    if (token !== undefined) {
      this.secrets.learn(token);
      headers['authorization'] = `Bearer ${token}`;
    }
    deadline.check();
    await request.beforeSend?.();
    // `beforeSend` may have waited, so check the deadline again.
    deadline.check();
    const { remainingMs, signal } = deadline;
    const timeoutMs = remainingMs === Infinity ? null : Math.ceil(remainingMs);
    try {
      return await this.egress.request(this.target.allow, { url, method, headers, body, signal, timeoutMs, maxBytes });
    } catch (error) {
      throw this.translate(error, deadline, false);
    }
  }

  private async refusal({ deadline, id, inSession }: HttpRequest, response: EgressResponse): Promise<McpFailure> {
    const { status } = response;
    if (status === 401 || status === 403) {
      response.discard();
      const message = `The server answered HTTP ${status}: it wants other credentials.`;
      return deadline.failure('auth', message, 'answered', status, 'auth');
    }
    const text = await response.text().catch(() => '');
    const [body = {}] = [tryParseJson(text)].flat().filter(isJsonObject);
    const error = readRpcError(body['error']);
    const ours = body['error'] !== undefined && answeredId(body) === id;
    const words = error.message && `: ${this.secrets.quote(error.message)}`;
    const message = `The server answered HTTP ${status}${words || '.'}`;
    const stale =
      status === 404
        ? inSession
        : status === 400 && (error.code === VERSION_UNSUPPORTED || STALE_WORDS.test(text.slice(0, 500)));
    if (ours && (!stale || REQUEST_ERRORS.has(error.code))) return rpcFailure(error, deadline, this.secrets);
    if (error.code === VERSION_UNSUPPORTED && stale) return new StaleSession(rpcFailure(error, deadline, this.secrets));
    // A 5xx or a timeout may come from a proxy that had passed the request on.
    const refused = status < 500 && status !== 408 && status !== 499;
    const failure = deadline.failure('http', message, refused ? 'answered' : 'unknown', status);
    return stale ? new StaleSession(failure) : failure;
  }
}
