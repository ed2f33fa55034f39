import {
  EgressError,
  type Egress,
  type EgressErrorKind,
  type EgressRequest,
  type EgressResponse,
} from '@toolgate/egress';
import { isJsonObject, TooManyValues, tryParseJson } from '@toolgate/exact-json';
import type { Breaker } from '../breaker';
import type { Deadline } from '../deadline';
import type { FailureKind, FailureStep, McpFailure } from '../mcp-failure';
import { readRpcError, rpcFailure, VERSION_UNSUPPORTED } from '../rpc-failure';
import type { Secrets } from '../secrets';
import { suspectSession } from '../session-refusal';
import { lowerCased, type HttpTarget } from '../target';
import { answeredId, TOO_MANY_VALUES } from '../wire';
import type { CookieJar } from './cookie-jar';

export interface HttpRequest extends Pick<EgressRequest, 'method' | 'body' | 'followMoved' | 'followNone'> {
  headers: Record<string, string>;
  deadline: Deadline;
  url?: string;
  maxBytes?: number;
  beforeSend?: () => void | Promise<void>;
  /** The JSON-RPC id in the body. */
  id?: number;
  /** Whether the request names a session, so that a 404 means that the session is gone. */
  inSession?: boolean;
  cookies: CookieJar | undefined;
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

/** A 401 in these words is about the MCP session, and a new token would not help. */
const NOT_THE_TOKEN = /session[ -]?(id|not found)/i;

/** A target that speaks plain HTTP, with what is remembered of it between requests. */
export interface HttpPeer {
  readonly link: HttpLink;
  breakerOf(tool: string): Breaker;
}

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
    const { challenge, renewable } = challengeOf(response);
    let text = await refusalText(request, response);
    if (oauth && token !== undefined && renewable && (challenge?.includes('error=') || !NOT_THE_TOKEN.test(text))) {
      const renewed = await request.deadline.wait(oauth.token({ token, challenge }), 'not_sent');
      response = await this.sendOnce(request, renewed);
      if (response.status < 300) return response;
      text = await refusalText(request, response);
    }
    throw this.refusal(request, response.status, text);
  }

  /** As `send`, but it resolves with any response. */
  async exchange(request: HttpRequest): Promise<EgressResponse> {
    const { oauth } = this.target;
    const token = oauth && (await request.deadline.wait(oauth.token(null), 'not_sent'));
    const response = await this.sendOnce(request, token);
    const { challenge, renewable } = challengeOf(response);
    if (!oauth || token === undefined || !renewable) return response;
    response.discard();
    return this.sendOnce(request, await request.deadline.wait(oauth.token({ token, challenge }), 'not_sent'));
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
    const { deadline, method, body, cookies, url = this.target.url, maxBytes = this.maxBytes } = request;
    const headers = Object.assign({}, this.headers, request.headers);
    if (token !== undefined) {
      this.secrets.learn(token);
      headers['authorization'] = `Bearer ${token}`;
    }
    const cookie = cookies?.header(headers['cookie']);
    if (cookie !== undefined) headers['cookie'] = cookie;
    deadline.check();
    await request.beforeSend?.();
    // `beforeSend` may have waited, so check the deadline again.
    deadline.check();
    const { remainingMs, signal } = deadline;
    const { followMoved, followNone } = request;
    const timeoutMs = remainingMs === Infinity ? null : Math.ceil(remainingMs);
    try {
      const outbound = { url, method, headers, body, signal, timeoutMs, maxBytes, followMoved, followNone };
      const response = await this.egress.request(this.target.allow, outbound);
      cookies?.take(response.headers['set-cookie']);
      return response;
    } catch (error) {
      throw this.translate(error, deadline, false);
    }
  }

  private refusal({ deadline, id, inSession = false }: HttpRequest, status: number, text: string): McpFailure {
    const [body = {}] = [tryParseJson(text)].flat().filter(isJsonObject);
    const error = readRpcError(body['error']);
    const answered = body['error'] !== undefined && answeredId(body) === id;
    let failure: McpFailure;
    if (isAuthStatus(status)) {
      const message = `The server answered HTTP ${status}: it wants other credentials.`;
      failure = deadline.failure('auth', message, 'answered', status, 'auth');
    } else if (answered || (status === 400 && error.code === VERSION_UNSUPPORTED)) {
      failure = rpcFailure(error, deadline, this.secrets);
    } else {
      const words = error.message && `: ${this.secrets.quote(error.message)}`;
      // A 5xx or a timeout may come from a proxy that had passed the request on.
      const delivery = status < 500 && status !== 408 && status !== 499 ? 'answered' : 'unknown';
      failure = deadline.failure('http', `The server answered HTTP ${status}${words || '.'}`, delivery, status);
    }
    return suspectSession(failure, { status, code: error.code, words: error.message || text, answered, inSession });
  }
}

function challengeOf({ status, headers }: EgressResponse): { challenge: string | null; renewable: boolean } {
  const challenge = headers['www-authenticate']?.toString() ?? null;
  return { challenge, renewable: status === 401 || (status === 403 && /insufficient_scope/.test(challenge ?? '')) };
}

function isAuthStatus(status: number): boolean {
  return status === 401 || status === 403;
}

/** The body of a refusal of credentials matters only where it may be about the session instead. */
async function refusalText({ inSession }: HttpRequest, response: EgressResponse): Promise<string> {
  if (inSession || !isAuthStatus(response.status)) return response.text().catch(() => '');
  response.discard();
  return '';
}
