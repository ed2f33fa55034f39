import type { Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import type { Dispatcher } from 'undici';
import { BodyQueue, type ChunkListener, join } from './body-queue';
import type { Destination } from './destination';
import { codeOf, EgressError, type EgressErrorKind } from './egress-error';

export interface EgressRequest {
  url: string;
  method: string;
  headers: Readonly<Record<string, string>>;
  body?: string | Uint8Array;
  signal?: AbortSignal;
  /** For the whole request, redirects and body included. */
  timeoutMs: number | null;
  /** The longest silence. Time spent waiting for a slow reader does not count. */
  idleMs?: number;
  /** The limit on the response body, decompressed; may be Infinity. */
  maxBytes: number;
  /** Lets a GET follow a 301, 302 or 303 too, though still only within its origin. */
  followMoved?: boolean;
  /** Makes every redirect the response. */
  followNone?: boolean;
}

/** End every response with `text`, `read` or `discard`. */
export interface EgressResponse {
  status: number;
  /** Names are in lower case. */
  headers: Record<string, string | string[] | undefined>;
  text(): Promise<string>;
  /** A promise from the listener holds back the socket; a throw closes it and is passed on. */
  read(onChunk: ChunkListener): Promise<void>;
  /** Drops the rest of the body. A `read` that is under way resolves. */
  discard(): void;
}

/** A discarded body that ends this soon leaves its connection fit for reuse. */
const DISCARD_GRACE_MS = 100;

const DECOMPRESSORS = new Map<unknown, () => Transform>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

const ABANDONED = new Error('The request was given up');

const utf8 = new TextDecoder();

/** One request and its response. */
export class OutboundRequest implements EgressResponse, Dispatcher.DispatchHandler {
  status = 0;
  headers: EgressResponse['headers'] = {};
  /** Resolves when the response's head has arrived, and rejects if the request fails before that. */
  readonly started: Promise<this>;

  private resolve!: (response: this) => void;
  private reject!: (error: EgressError) => void;
  private readonly body = new BodyQueue(() => this.onRoom());
  private controller: Dispatcher.DispatchController | undefined;
  private createDecompressor: (() => Transform) | undefined;
  private decompressor: Transform | undefined;
  private deadline: NodeJS.Timeout | undefined;
  private silence: NodeJS.Timeout | undefined;
  private received = 0;
  private ended = false;
  private state: 'open' | 'discarded' | 'over' = 'open';

  /** @param spentMs What earlier hops have used of `timeoutMs`; null on the first. */
  constructor(
    private readonly to: Destination,
    private readonly request: EgressRequest,
    private readonly spentMs: number | null,
  ) {
    this.started = new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
    const { timeoutMs, idleMs, signal } = request;
    if (timeoutMs !== null) {
      const expire = (): void => this.fail('timeout', `did not finish answering within ${timeoutMs / 1000} s`);
      this.deadline = setTimeout(expire, Math.max(1, timeoutMs - (spentMs ?? 0)));
    }
    if (idleMs !== undefined) {
      this.silence = setTimeout(() => {
        if (!this.body.full) this.fail('timeout', `sent nothing for ${idleMs / 1000} s`);
      }, idleMs);
    }
    signal?.addEventListener('abort', this);
  }

  async text(): Promise<string> {
    const chunks: Buffer[] = [];
    await this.body.read((chunk) => void chunks.push(chunk));
    return utf8.decode(join(chunks));
  }

  async read(onChunk: ChunkListener): Promise<void> {
    try {
      await this.body.read(onChunk);
    } catch (error) {
      this.finish();
      throw error;
    }
  }

  discard(): void {
    this.body.cut(null);
    if (this.state !== 'open') return;
    if (this.controller?.paused || this.decompressor) return this.finish();
    this.stopWatching();
    this.state = 'discarded';
    this.deadline = setTimeout(() => this.finish(), DISCARD_GRACE_MS);
  }

  /** The signal's listener. */
  handleEvent(): void {
    this.fail('aborted', 'was left because the request was cancelled');
  }

  /** undici calls this just before it writes the first byte. */
  onRequestStart(controller: Dispatcher.DispatchController): void {
    if (this.state === 'over') controller.abort(ABANDONED);
    else this.controller = controller;
  }

  onResponseStart(controller: Dispatcher.DispatchController, status: number, headers: EgressResponse['headers']): void {
    if (status < 200) return;
    // The raw headers are views of the socket's whole read buffer, which a long stream would otherwise keep alive.
    controller.rawHeaders = null;
    this.silence?.refresh();
    this.status = status;
    this.headers = headers;
    this.createDecompressor = DECOMPRESSORS.get(headers['content-encoding']?.toString().toLowerCase());
    if (this.createDecompressor) {
      delete headers['content-encoding'];
      delete headers['content-length'];
    }
    this.resolve(this);
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    if (this.state !== 'open' || chunk.length === 0) return;
    this.silence?.refresh();
    if (this.createDecompressor) this.decompressor ??= this.decompressWith(this.createDecompressor());
    if (!(this.decompressor ? this.decompressor.write(chunk) : this.accept(chunk))) controller.pause();
  }

  onResponseEnd(): void {
    this.ended = true;
    if (this.decompressor) this.decompressor.end();
    else this.complete(null);
  }

  onResponseError(_: unknown, error: Error): void {
    if (this.state === 'over') return;
    this.ended = true;
    const code = codeOf(error);
    if (error instanceof EgressError) this.complete(this.error(error.kind, error.message));
    else if (code === 'UND_ERR_DESTROYED') this.handleEvent();
    else if (code === 'UND_ERR_INVALID_ARG') this.fail('connect', 'was not asked: the request has an illegal header');
    else {
      const problem = `The connection to ${this.to.authority} broke before the answer was complete (${code})`;
      this.complete(this.error(this.controller ? 'reset' : 'connect', problem));
    }
  }

  /** False when the reader must catch up before more is taken in. */
  private accept(chunk: Buffer): boolean {
    this.received += chunk.length;
    if (this.received <= this.request.maxBytes) this.body.push(chunk);
    else this.fail('too_large', `sent more than the limit of ${this.request.maxBytes} bytes`);
    return !this.body.full;
  }

  private decompressWith(decompressor: Transform): Transform {
    return decompressor
      .on('data', (chunk: Buffer) => {
        if (this.state === 'open' && !this.accept(chunk)) decompressor.pause();
      })
      .on('drain', () => this.controller?.resume())
      .on('end', () => this.complete(null))
      .on('error', () => this.fail('reset', 'sent a compressed body that is corrupt'));
  }

  private onRoom(): void {
    if (this.state !== 'open') return;
    this.silence?.refresh();
    (this.decompressor ?? this.controller)?.resume();
  }

  private error(kind: EgressErrorKind, message: string): EgressError {
    return new EgressError(kind, message, this.controller !== undefined || this.spentMs !== null);
  }

  private fail(kind: EgressErrorKind, problem: string): void {
    const error = this.error(kind, `${this.to.authority} ${problem}`);
    this.body.cut(error);
    this.complete(error);
  }

  private complete(failure: EgressError | null): void {
    if (failure) this.reject(failure);
    this.body.end(failure);
    this.finish();
  }

  private finish(): void {
    if (this.state === 'over') return;
    this.state = 'over';
    this.stopWatching();
    this.decompressor?.destroy();
    if (!this.ended) this.controller?.abort(ABANDONED);
  }

  private stopWatching(): void {
    clearTimeout(this.deadline);
    clearTimeout(this.silence);
    this.silence = undefined;
    this.request.signal?.removeEventListener('abort', this);
  }
}
