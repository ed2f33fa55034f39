import { setTimeout as sleep } from 'node:timers/promises';

/** Retries `check` until it does not throw and returns its value. Past the deadline it throws the last error. */
export async function eventually<T>(check: () => T | Promise<T>, { timeoutMs = 30_000 } = {}): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (let delayMs = 5; ; delayMs = Math.min(delayMs * 2, 100)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() >= deadline) throw error;
    }
    await sleep(delayMs);
  }
}
