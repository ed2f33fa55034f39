import type { SourcePolicy } from '@toolgate/contracts';
import type { CallLimits } from './tool-runtime';

/** How long a call to this source may be silent, and how long it may take in all. */
export function callTimeLimits(
  { callTimeoutMs, callCeilingMs }: CallLimits,
  source: SourcePolicy | null,
): { timeoutMs: number; ceilingMs: number } {
  const own = source?.timeout_seconds ?? null;
  return { timeoutMs: callTimeoutMs, ceilingMs: own === null ? callCeilingMs : own * 1000 };
}
