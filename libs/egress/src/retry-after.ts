import type { EgressResponse } from './outbound-request';

/** The wait that a response's `Retry-After` asks for, as seconds or as a date. 0 if it asks for none. */
export function retryAfterSeconds({ headers }: Pick<EgressResponse, 'headers'>): number {
  const text = String(headers['retry-after']);
  const seconds = [Number(text), (Date.parse(text) - Date.now()) / 1000].find(Number.isFinite);
  return Math.max(0, seconds ?? 0);
}
