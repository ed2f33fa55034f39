import type { ServerResponse } from 'node:http';

const MAX_GATHERED_CHARS = 2 ** 16;

/** A response that is written piece by piece, no faster than its client reads. */
export class ResponseStream {
  /** Whether to send SSE comments while idle. Only safe on a stream that is written in whole events. */
  keepsAlive = false;
  private silentTicks = 0;
  /** The text of one tick leaves in one write, so that a burst of events neither waits for the socket nor piles up. */
  private gathered = '';
  private blocked: { since: number; drained: Promise<void> } | undefined;

  constructor(private readonly response: ServerResponse) {}

  /** Returns a promise while the client is behind. It resolves too if the client leaves. */
  write(piece: string | Uint8Array): void | Promise<void> {
    this.silentTicks = 0;
    if (typeof piece === 'string') {
      if (this.gathered === '') process.nextTick(() => this.flush());
      this.gathered += piece;
      if (this.gathered.length >= MAX_GATHERED_CHARS) this.flush();
    } else {
      this.flush();
      this.send(piece);
    }
    return this.blocked?.drained;
  }

  end(piece?: string | Uint8Array): void {
    this.flush();
    if (!this.response.writableEnded) this.response.end(piece);
  }

  /** Drops the connection, for a reply that is cut short and cannot carry an error. */
  destroy(): void {
    this.response.destroy();
  }

  /** Called twice in each keep-alive period. A client that reads nothing for `stallMs` is dropped. */
  tick(stallMs: number): void {
    if (this.blocked) {
      if (performance.now() - this.blocked.since > stallMs) this.destroy();
    } else if (this.keepsAlive && ++this.silentTicks >= 2) {
      void this.write(': keep-alive\n\n');
    }
  }

  private flush(): void {
    if (this.gathered !== '') this.send(this.gathered);
    this.gathered = '';
  }

  private send(piece: string | Uint8Array): void {
    const { response } = this;
    if (response.destroyed || response.writableEnded || response.write(piece)) return;
    this.blocked ??= {
      since: performance.now(),
      drained: new Promise((resolve) => {
        const resume = (): void => {
          response.off('drain', resume).off('close', resume);
          this.blocked = undefined;
          resolve();
        };
        response.on('drain', resume).on('close', resume);
      }),
    };
  }
}
