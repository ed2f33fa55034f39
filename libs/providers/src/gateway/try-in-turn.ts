import { ToolgateError } from '@toolgate/contracts';
import { ProviderError } from '../provider-error';
import type { ModelCaller, RoundObserver, Route } from './ports';

/** How long the start of a stream is kept from the app, in case its provider fails before any output. */
export const HOLD_BACK_MS = 5000;

/** Whether another provider may do better: this one is busy, broken, silent or unreachable. */
export function isOutage(error: unknown): error is ProviderError {
  return error instanceof ProviderError && (error.status >= 500 || error.status === 429 || error.status === 408);
}

export interface Attempts<T> {
  readonly routes: readonly Route[];
  readonly attempt: (route: Route, isLast: boolean) => Promise<T>;
  /** Whether some of an answer has gone to the app, which no other provider could continue. */
  readonly delivered: () => boolean;
}

/**
 * Goes on to the next route when the first has an outage. A later one is passed over for any refusal, since it may lack
 * something that the request needs. If all fail, the error is the first one's.
 */
export async function tryInTurn<T>(
  { policy, client }: ModelCaller,
  observer: RoundObserver,
  { routes, attempt, delivered }: Attempts<T>,
): Promise<T> {
  const { answeredBy } = client;
  let outage: ToolgateError | undefined;
  for (const route of routes) {
    try {
      return await attempt(route, route === routes.at(-1));
    } catch (error) {
      if (delivered()) throw error;
      client.answeredBy = answeredBy;
      if (routes.length === 1 || client.signal.aborted || !(error instanceof ToolgateError)) throw error;
      if (outage ? error.code === 'budget_exceeded' : !isOutage(error)) throw error;
      observer.failed(policy.snapshot.tenant, route, error);
      outage ??= error;
    }
  }
  throw outage as ToolgateError;
}
