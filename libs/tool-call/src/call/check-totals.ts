import { throttleCpu } from '../content/throttle-cpu';
import type { Caller } from '../context/caller';
import type { CallRecorder } from './call';
import { applyRules, type Permitted, type Refused } from './check-call';

/**
 * Applies the rules again, with the totals that their limits have now. `checkCall` takes every window for empty, which
 * saves a call that goes straight out this read: the commit of its intent checks the totals.
 */
export async function checkTotals(
  caller: Caller,
  call: Permitted | Refused,
  recorder: CallRecorder,
): Promise<Permitted | Refused> {
  const { policy, facts, toolName, loaded, tool, args, origins, judged } = call;
  if (!judged?.charges.length || !loaded || !tool || !args || !origins) return call;
  const { charges, time } = judged;
  const sums = await recorder.totals(charges, policy.snapshot.revision);
  const used = new Map(charges.map(({ meter, window_seconds }, index) => [`${meter} ${window_seconds}`, sums[index]]));
  return throttleCpu(policy.snapshot.tenant, () =>
    applyRules(
      caller,
      { policy, facts, toolName, loaded, tool, args, origins },
      { time, used: ({ meter, window_seconds }) => used.get(`${meter} ${window_seconds}`) ?? '0' },
    ),
  );
}
