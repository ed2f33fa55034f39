import { setMaxListeners } from 'node:events';
import { invalidField, newId, ToolgateError } from '@toolgate/contracts';
import { isJsonObject, JsonError, parseJson, stringifyJson, type JsonObject } from '@toolgate/exact-json';
import type { Span } from '@toolgate/telemetry';
import type { FastifyReply } from 'fastify';
import { openAiErrors } from '../openai/openai-errors';
import type { Grant, Snapshots } from '../plane';
import { Outflow } from './outflow';
import type { ErrorFormat } from './route-config';

declare module 'fastify' {
  interface FastifyReply {
    exchange: Exchange | null;
  }
}

const utf8 = new TextDecoder();

/** One request and its reply. */
export class Exchange {
  readonly id = newId('req');
  readonly startedAt = performance.now();
  runId = newId('run');
  /** Once a call has gone out, a client that repeated the request on its own could repeat the call. */
  dispatched = false;
  /** An API whose error event depends on what it has streamed sets its own. */
  errors: ErrorFormat;
  failure: ToolgateError | undefined;
  outflow: Outflow | undefined;
  grantIfAny: Grant | undefined;
  span: Span | undefined;
  private controller: AbortController | undefined;
  /** Set while the gateway shuts down: the client should not reuse the connection. */
  private lastOnConnection = false;

  constructor(readonly reply: FastifyReply) {
    this.errors = reply.request.routeOptions.config.errors ?? openAiErrors;
  }

  static of(reply: FastifyReply): Exchange {
    return (reply.exchange ??= new Exchange(reply));
  }

  get grant(): Grant {
    if (!this.grantIfAny) throw new Error('An open route has no key');
    return this.grantIfAny;
  }

  /** Aborts when the client leaves before the reply is whole. */
  get signal(): AbortSignal {
    return this.cancellation().signal;
  }

  abort(reason: ToolgateError): void {
    this.cancellation().abort(reason);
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

  async authenticate(snapshots: Snapshots): Promise<void> {
    const key = /^bearer\s+(\S+)$/i.exec(this.header('authorization') ?? '')?.[1] ?? this.header('x-api-key');
    if (key === undefined) {
      throw new ToolgateError('invalid_api_key', "Send a Toolgate key as 'Authorization: Bearer KEY' or 'x-api-key'.");
    }
    this.grantIfAny = await snapshots.authenticate(key);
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
      const body = parseJson(this.readText());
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
  flow(status: number, headers: Record<string, string | string[]>): Outflow {
    this.reply.hijack();
    this.reply.raw.writeHead(status, this.headers(headers));
    return (this.outflow = new Outflow(this.reply.raw));
  }

  /** Opens the stream of server-sent events, the first time. */
  get events(): Outflow {
    if (this.outflow) return this.outflow;
    const outflow = this.flow(200, {
      'content-type': 'text/event-stream; charset=utf-8',
      'cache-control': 'no-cache',
      'x-accel-buffering': 'no',
    });
    outflow.keepsAlive = true;
    return outflow;
  }

  fail(thrown: ToolgateError): void {
    const error = this.controller?.signal.aborted ? (this.controller.signal.reason as ToolgateError) : thrown;
    this.failure = error;
    if (this.outflow) return this.outflow.end(this.errors.event(error));

    const headers: Record<string, string> = {};
    if (error.code === 'invalid_api_key') headers['www-authenticate'] = 'Bearer';
    if (error.retryAfterSeconds !== undefined) headers['retry-after'] = String(Math.ceil(error.retryAfterSeconds));
    if (this.dispatched || error.code === 'idempotency_conflict' || error.code === 'run_withdrawn') {
      headers['x-should-retry'] = 'false';
    }
    this.sendJson(this.errors.body(error), error.status, headers);
  }

  private headers<T extends Record<string, string | string[]>>(own: T): T {
    return { 'x-request-id': this.id, 'x-toolgate-run': this.runId, ...own };
  }

  private cancellation(): AbortController {
    if (!this.controller) setMaxListeners(0, (this.controller = new AbortController()).signal);
    return this.controller;
  }
}
