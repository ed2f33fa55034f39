import { ToolgateError } from '@toolgate/contracts';

const SLOTS = 8;
const MAX_WAITING = 2048;
/** With `SLOTS`, this holds a flood of made-up keys to 400 lookups a second. */
const REST_AFTER_MISS_MS = 20;

/** Paces the lookups of keys that this gateway has not seen. Only a miss slows the next lookup. */
export class LookupGate {
  private free = SLOTS;
  private readonly waiting: { resolve: () => void; reject: (error: unknown) => void }[] = [];

  /** `lookUp` resolves to whether the key exists. */
  async run(lookUp: () => Promise<boolean>): Promise<boolean> {
    if (this.free > 0) this.free--;
    else if (this.waiting.length < MAX_WAITING) {
      await new Promise<void>((resolve, reject) => this.waiting.push({ resolve, reject }));
    } else {
      throw new ToolgateError('rate_limited', 'Too many unknown API keys are being checked.', { retryAfterSeconds: 1 });
    }

    try {
      const found = await lookUp();
      if (found) this.release();
      else setTimeout(() => this.release(), REST_AFTER_MISS_MS);
      return found;
    } catch (error) {
      // The queued lookups fail too, or each would wait for the same timeout in turn.
      for (const { reject } of this.waiting.splice(0)) reject(error);
      this.release();
      throw error;
    }
  }

  private release(): void {
    const next = this.waiting.shift();
    if (next) next.resolve();
    else this.free++;
  }
}
