import type { SourcePolicy } from '@toolgate/contracts';
import type { CallLimits } from '../context/tool-runtime';

/**
 * How long a call to this source may be silent, and how long it may take in all. A source's own limit is both, since
 * it is the operator's only way to wait for a slow tool that reports no progress.
 */
export function callTimeLimits(
  { callTimeoutMs, callCeilingMs }: CallLimits,
  source: SourcePolicy | null,
): { timeoutMs: number; ceilingMs: number } {
  const own = source?.timeout_seconds ?? null;
  if (own === null) return { timeoutMs: callTimeoutMs, ceilingMs: callCeilingMs };
  return { timeoutMs: own * 1000, ceilingMs: own * 1000 };
}
