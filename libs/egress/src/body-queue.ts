const HIGH_WATER_BYTES = 64 * 1024;

export type ChunkListener = (chunk: Buffer) => void | Promise<void>;

/** The bytes of a response that have arrived and not been read. It has one writer and one reader. */
export class BodyQueue {
  private chunks: Buffer[] = [];
  private bytes = 0;
  private ended = false;
  private failure: Error | null = null;
  private wake: (() => void) | null = null;
  private interrupt: ((error: Error) => void) | null = null;

  /** @param onRoom Called when a queue that was full has been emptied. */
  constructor(private readonly onRoom: () => void) {}

  get full(): boolean {
    return this.bytes >= HIGH_WATER_BYTES;
  }

  push(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.bytes += chunk.length;
    this.wake?.();
  }

  /** The reader gets what has arrived, and then the failure if there is one. */
  end(failure: Error | null): void {
    if (this.ended) return;
    this.ended = true;
    this.failure = failure;
    this.wake?.();
  }

  /** The reader gets nothing more. A failure reaches it even while its listener is busy. */
  cut(failure: Error | null): void {
    this.chunks = [];
    this.bytes = 0;
    this.end(failure);
    if (failure) this.interrupt?.(failure);
  }

  read(listener: ChunkListener): Promise<void> {
    return new Promise((resolve, reject) => {
      this.interrupt = reject;
      this.pump(listener).then(resolve, reject);
    });
  }

  private async pump(listener: ChunkListener): Promise<void> {
    while (this.bytes > 0 || !this.ended) {
      if (this.bytes === 0) {
        await new Promise<void>((resolve) => (this.wake = resolve));
        this.wake = null;
        continue;
      }
      const busy = this.deliver(listener);
      if (busy) await busy;
    }
    if (this.failure) throw this.failure;
  }

  /**
   * Hands the queued bytes to the listener. It is not inlined in `pump`, whose frame would keep those bytes alive while
   * it waits for more.
   */
  private deliver(listener: ChunkListener): void | Promise<void> {
    const { chunks, full } = this;
    this.chunks = [];
    this.bytes = 0;
    if (full) queueMicrotask(this.onRoom);
    return listener(join(chunks));
  }
}

export function join(chunks: Buffer[]): Buffer {
  return chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
}
