import type { ServerResponse } from 'node:http';

/** A response that is written piece by piece, no faster than its client reads. */
export class Outflow {
  /** Whether silence is filled with comments. Only a stream that is written in whole events may have them. */
  keepsAlive = false;
  private silentTicks = 0;
  private blocked: { since: number; drained: Promise<void> } | undefined;

  constructor(private readonly response: ServerResponse) {}

  /** Returns a promise while the client is behind. It resolves too if the client leaves. */
  write(piece: string | Uint8Array): void | Promise<void> {
    const { response } = this;
    if (response.destroyed || response.writableEnded) return;
    this.silentTicks = 0;
    if (response.write(piece)) return;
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
    return this.blocked.drained;
  }

  end(piece?: string | Uint8Array): void {
    if (!this.response.writableEnded) this.response.end(piece);
  }

  /** For a reply that is cut short and has no way to say so. */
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
}
