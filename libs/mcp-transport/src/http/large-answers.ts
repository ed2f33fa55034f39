import type { EgressResponse } from '@toolgate/egress';

const LARGE_BYTES = 2 ** 20;
const AT_ONCE = 4;
/** After this wait an answer is read regardless, so that a few stalled ones cannot make the rest time out. */
const MAX_WAIT_MS = 10_000;

/** Lets one server's large answers be read a few at a time. The rest wait in their sockets, and not in memory. */
export class LargeAnswers {
  private reading = 0;
  private readonly waiting = new Set<() => void>();

  async read(response: EgressResponse, onChunk: (chunk: Buffer) => void): Promise<void> {
    let bytes = 0;
    let turn: { begun: Promise<void>; end: () => void } | undefined;
    const listener = (chunk: Buffer): Promise<void> | undefined => {
      onChunk(chunk);
      if (!turn && (bytes += chunk.length) > LARGE_BYTES) return (turn = this.takeTurn()).begun;
      return undefined;
    };
    await response.read(listener).finally(() => turn?.end());
  }

  private takeTurn(): { begun: Promise<void>; end: () => void } {
    let resolve!: () => void;
    const begun = new Promise<void>((done) => (resolve = done));
    const begin = (): void => {
      if (!this.waiting.delete(begin)) return;
      clearTimeout(timer);
      this.reading++;
      resolve();
    };
    const timer = setTimeout(begin, MAX_WAIT_MS);
    this.waiting.add(begin);
    if (this.reading < AT_ONCE) begin();
    const end = (): void => {
      begin();
      if (--this.reading < AT_ONCE) this.waiting.values().next().value?.();
    };
    return { begun, end };
  }
}
