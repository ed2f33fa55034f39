import { setMaxListeners } from 'node:events';
import { invalidField, newDatedId, newId, ToolgateError, type RunStatus } from '@toolgate/contracts';
import type { Answerer } from '@toolgate/conversation';
import { isJsonObject, JsonError, stringifyJson, type JsonObject } from '@toolgate/exact-json';
import type { Route } from '@toolgate/providers';
import type { Client, ClientState } from '@toolgate/runs';
import type { Span } from '@toolgate/telemetry';
import type { Policy } from '@toolgate/tool-call';
import type { FastifyReply } from 'fastify';
import { openAiErrors } from './openai-errors';
import { parseBody } from './parse-body';
import { ResponseStream } from './response-stream';
import type { ErrorFormat } from './route-config';
import type { Share } from './tenant-shares';

declare module 'fastify' {
  interface FastifyReply {
    exchange: HttpExchange | null;
  }
}

/** Refusals that another try cannot resolve. */
const FINAL_CODES = new Set(['idempotency_conflict', 'run_withdrawn', 'run_unknown', 'budget_exceeded']);

const STATUS_BY_CODE: Partial<Record<string, RunStatus>> = {
  run_in_progress: 'running',
  run_withdrawn: 'withdrawn',
  run_unknown: 'unknown',
};

const utf8 = new TextDecoder();

export function clientLeft(): ToolgateError {
  return new ToolgateError('client_closed', 'The client left.');
}

/** One HTTP request and its reply. The run engine sees it only as a `Client`. */
export class HttpExchange implements Client {
  readonly id = newId('req');
  readonly startedAt = performance.now();
  runId = newDatedId('run');
  /** Set by the engine once a tool call has been sent, after which a client must not retry blindly. */
  dispatched = false;
  runStatus: RunStatus | undefined;
  answeredBy: Answerer | undefined;
  onlyRoute: Route | undefined;
  /** The route's error format. An API replaces it when its error event depends on what it has streamed. */
  errors: ErrorFormat;
  failure: ToolgateError | undefined;
  stream: ResponseStream | undefined;
  /** The key and its tenant's snapshot when the request arrived. Undefined until then, and on an open route. */
  policyIfAny: Policy | undefined;
  /** On a route for clients that sign in: the tenant that it names, and its `mcpResourcePath`. */
  tenant: string | undefined;
  resource: string | undefined;
  /** The `WWW-Authenticate` header of a 401. */
  challenge = 'Bearer';
  span: Span | undefined;
  /** The request's part of its tenant's share. Undefined before the key is known, and once the reply has closed. */
  share: Share | undefined;
  closed = false;
  /** Set once a successful reply has left whole: how much the client had sent on its connection by then. */
  private readWhenAnswered: number | undefined;
  private controller: AbortController | undefined;
  /** Set while the gateway shuts down: the client should not reuse the connection. */
  private lastOnConnection = false;

  constructor(readonly reply: FastifyReply) {
    this.errors = reply.request.routeOptions.config.errors ?? openAiErrors;
    reply.raw.once('finish', () => {
      if (!this.failure && this.isConnected()) this.readWhenAnswered = reply.request.raw.socket.bytesRead;
    });
  }

  static of(reply: FastifyReply): HttpExchange {
    return (reply.exchange ??= new HttpExchange(reply));
  }

  get policy(): Policy {
    if (!this.policyIfAny) throw new Error('An open route has no key');
    return this.policyIfAny;
  }

  /** Aborts when the client leaves before the reply is whole. */
  get signal(): AbortSignal {
    return this.cancellation().signal;
  }

  abort(reason: ToolgateError): void {
    this.cancellation().abort(reason);
  }

  state(): ClientState {
    const { raw, request } = this.reply;
    if (this.readWhenAnswered === undefined) return raw.closed || !this.isConnected() ? 'left' : 'waiting';
    // A client that resets a kept connection, with no next request, has thrown the reply away unread.
    const { errored, bytesRead } = request.raw.socket;
    return errored && raw.shouldKeepAlive && bytesRead === this.readWhenAnswered ? 'left' : 'answered';
  }

  onEnd(listener: () => void): void {
    if (this.reply.raw.closed) listener();
    else this.reply.raw.once('close', listener);
  }

  /** Gives the share back, and aborts the request's work if its reply was not whole. */
  markClosed(): void {
    this.closed = true;
    this.share?.release();
    this.share = undefined;
    if (!this.reply.raw.writableEnded) this.abort(clientLeft());
  }

  /** The header is set on the response itself, so that it also goes with replies that Nest or a plugin sends. */
  makeLastOnConnection(): void {
    this.lastOnConnection = true;
    if (!this.reply.raw.headersSent) this.reply.raw.setHeader('connection', 'close');
  }

  /** Milliseconds left to wait, on the monotonic clock. None once the client has left or the gateway is stopping. */
  mayWaitUntil(deadline: number): number {
    return this.signal.aborted || this.lastOnConnection ? 0 : deadline - performance.now();
  }

  /** A blank header counts as absent. */
  header(name: string): string | undefined {
    return this.reply.request.headers[name]?.toString() || undefined;
  }

  get bytes(): Buffer {
    return (this.reply.request.body as Buffer | undefined) ?? Buffer.alloc(0);
  }

  readText(): string {
    if ((this.header('content-encoding') ?? 'identity') !== 'identity') {
      throw new ToolgateError('unsupported_media_type', 'Compressed request bodies are not accepted.');
    }
    return utf8.decode(this.bytes);
  }

  readJson(): JsonObject {
    try {
      const body = parseBody(this.readText());
      if (isJsonObject(body)) return body;
    } catch (error) {
      throw error instanceof JsonError ? invalidField('body', `it ${error.message}`) : error;
    }
    throw invalidField('body', 'it is not a JSON object');
  }

  sendJson(body: object, status = 200, headers?: Record<string, string>): void {
    void this.reply
      .code(status)
      .headers(this.headers({ 'content-type': 'application/json; charset=utf-8', ...headers }))
      .send(stringifyJson(body));
  }

  /** Takes the response over, to write it piece by piece. */
  openStream(status: number, headers: Record<string, string | string[]>): ResponseStream {
    this.reply.hijack();
    this.reply.raw.writeHead(status, this.headers(headers));
    return (this.stream = new ResponseStream(this.reply.raw));
  }

  /** The stream of server-sent events. The first use sends the headers, after which an error cannot set the status. */
  get events(): ResponseStream {
    if (this.stream) return this.stream;
    const stream = this.openStream(200, {
      'content-type': 'text/event-stream; charset=utf-8',
      'cache-control': 'no-cache',
      'x-accel-buffering': 'no',
    });
    stream.keepsAlive = true;
    return stream;
  }

  fail(thrown: ToolgateError): void {
    const error = this.controller?.signal.aborted ? (this.controller.signal.reason as ToolgateError) : thrown;
    this.failure = error;
    if (this.stream) return this.stream.end(this.errors.event(error));

    this.runStatus ??= STATUS_BY_CODE[error.code];
    const headers: Record<string, string> = {};
    if (error.code === 'invalid_api_key') headers['www-authenticate'] = this.challenge;
    if (error.retryAfterSeconds !== undefined) headers['retry-after'] = String(Math.ceil(error.retryAfterSeconds));
    if (this.dispatched || FINAL_CODES.has(error.code)) {
      headers['x-should-retry'] = 'false';
    }
    this.sendJson(this.errors.body(error), error.status, headers);
  }

  /** The socket knows of a close some turns of the event loop before the response does. */
  private isConnected(): boolean {
    const { socket } = this.reply.request.raw;
    return !socket.destroyed && !socket.readableEnded;
  }

  private headers<T extends Record<string, string | string[]>>(own: T): T {
    const common: Record<string, string> = { 'x-request-id': this.id, 'x-toolgate-run': this.runId };
    if (this.runStatus) common['x-toolgate-status'] = this.runStatus;
    if (this.answeredBy) common['x-toolgate-provider'] = this.answeredBy.provider;
    return Object.assign(common, own);
  }

  private cancellation(): AbortController {
    if (!this.controller) setMaxListeners(0, (this.controller = new AbortController()).signal);
    return this.controller;
  }
}
