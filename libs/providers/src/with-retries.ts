import { setTimeout as sleep } from 'node:timers/promises';
import type { DeltaListener } from '@toolgate/conversation';
import { ExponentialBackoff, type IBackoff } from 'cockatiel';
import type { SendRound } from './model';
import { ProviderError } from './provider-error';

const BACKOFF = new ExponentialBackoff({ initialDelay: 200, maxDelay: 4000 });
/** A provider that asks for a longer wait has its error passed on, `Retry-After` included. */
const MAX_RETRY_AFTER_SECONDS = 5;

export function withRetries(sendRound: SendRound, retries: number): SendRound {
  return async (input, { signal, headers, onAccepted, onDelta: listener }) => {
    let delivered = false;
    const onDelta: DeltaListener | undefined =
      listener &&
      ((delta) => {
        delivered = true;
        return listener(delta);
      });
    let backoff: IBackoff<unknown> | undefined;
    for (let left = retries; ; left--) {
      try {
        return await sendRound(input, { signal, headers, onAccepted, onDelta });
      } catch (error) {
        if (left <= 0 || delivered || !(error instanceof ProviderError) || !error.retryable) throw error;
        const askedSeconds = error.retryAfterSeconds ?? 0;
        if (askedSeconds > MAX_RETRY_AFTER_SECONDS) throw error;
        backoff = backoff ? backoff.next(error) : BACKOFF.next();
        await sleep(Math.max(backoff.duration, askedSeconds * 1000), undefined, { signal }).catch(() =>
          signal?.throwIfAborted(),
        );
      }
    }
  };
}
