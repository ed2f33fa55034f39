import { setTimeout as sleep } from 'node:timers/promises';
import type { DeltaListener } from '@toolgate/conversation';
import type { SendRound } from './model';
import { ProviderError } from './provider-error';

const FIRST_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 8000;
/** Before any call, a provider that asks for a longer wait has its error passed on, and the app's client may wait. */
const MAX_ASKED_MS = 5000;
/** After a call the app cannot simply ask again, so a round waits this long in all. */
const PATIENCE_MS = 60_000;

interface Tries {
  /** How many times a failed round may be tried again, and how many times this one has been. */
  readonly retries: number;
  readonly retried: number;
  readonly waitedMs: number;
  readonly afterCall: boolean;
}

/** How long to wait before the next try. Undefined if there is to be none. */
export function retryDelayMs(error: unknown, { retries, retried, waitedMs, afterCall }: Tries): number | undefined {
  if (!(error instanceof ProviderError) || !error.retryable) return undefined;
  const busy = error.status === 429 || error.status === 529 || /overloaded/i.test(error.message);
  if (retried >= (afterCall && busy ? retries * 2 : retries)) return undefined;
  const askedMs = (error.retryAfterSeconds ?? 0) * 1000;
  if (askedMs > (afterCall ? Math.max(MAX_ASKED_MS, PATIENCE_MS - waitedMs) : MAX_ASKED_MS)) return undefined;
  return Math.max(askedMs, Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** retried * (1 + Math.random() / 4)));
}

export function withRetries(sendRound: SendRound, retries: number): SendRound {
  return async (input, { signal, onAccepted, onDelta: listener, afterCall = false }) => {
    let delivered = false;
    const onDelta: DeltaListener | undefined =
      listener &&
      ((delta) => {
        delivered = true;
        return listener(delta);
      });
    for (let retried = 0, waitedMs = 0; ; retried++) {
      try {
        return await sendRound(input, { signal, onAccepted, onDelta });
      } catch (error) {
        const delayMs = delivered ? undefined : retryDelayMs(error, { retries, retried, waitedMs, afterCall });
        if (delayMs === undefined) throw error;
        waitedMs += delayMs;
        await sleep(delayMs, undefined, { signal }).catch(() => signal?.throwIfAborted());
      }
    }
  };
}
