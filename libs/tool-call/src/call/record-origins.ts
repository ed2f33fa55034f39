import { readsTrusted, type OriginRecord } from '@toolgate/decision';
import { reachesUntrusted } from '../context/principal';
import { requestedApproval } from '../sources/loaded-source';
import type { CallInfo, Permitted } from './check-call';

/** Where a call's values came from, if an approver will see that or a replay may ask for it. */
export function recordOrigins(call: CallInfo & Partial<Pick<Permitted, 'heldBy'>>): OriginRecord | undefined {
  const { policy, loaded, tool, args, origins, heldBy = [] } = call;
  if (!loaded || !tool || !args || !origins) return undefined;
  const isHeld = heldBy.length > 0 || requestedApproval(loaded, tool) === 'approver';
  const isAtRisk = loaded.source === null || reachesUntrusted(policy);
  return isHeld || isAtRisk || readsTrusted(policy.snapshot.rules) ? origins.record(args.value) : undefined;
}
