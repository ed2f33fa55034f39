import { callTimeLimits } from './call-time-limits';

it.each([
  [null, 60_000, 600_000],
  [{ timeout_seconds: null }, 60_000, 600_000],
  [{ timeout_seconds: 5 }, 5000, 5000],
  [{ timeout_seconds: 900 }, 900_000, 900_000],
])('gives the source %j %i ms of silence and %i ms in all', (source, timeoutMs, ceilingMs) => {
  const limits = { callTimeoutMs: 60_000, callCeilingMs: 600_000 };
  expect(callTimeLimits(limits as never, source as never)).toEqual({ timeoutMs, ceilingMs });
});
