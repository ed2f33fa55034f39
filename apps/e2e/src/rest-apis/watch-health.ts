import { setTimeout as sleep } from 'node:timers/promises';
import type { Toolgate } from '../harness/toolgate';

/** A wait longer than this for `/healthz` counts as a stall. */
export const STALL_MS = 1000;

/** Asks the policy app for its health again and again. The function that it returns stops, and gives the longest wait. */
export function watchHealth({ policies: [{ url }] }: Toolgate): () => Promise<number> {
  let watching = true;
  const longest = (async () => {
    let longestMs = 0;
    while (watching) {
      const started = performance.now();
      await (await fetch(`${url}/healthz`)).text();
      longestMs = Math.max(longestMs, performance.now() - started);
      await sleep(25);
    }
    return Math.round(longestMs);
  })();
  return () => ((watching = false), longest);
}
