import type { StoredEvent } from '@toolgate/audit-chain';
import type { Charge } from '@toolgate/contracts';
import { chargeUnder, type LimitRule } from '@toolgate/decision';
import { factsOfCall } from '../calls/facts-of-call';
import { foldCall } from '../calls/fold-call';

export type Intent = Extract<StoredEvent, { type: 'call' }>;

/** What a logged intent adds to a limit: null if the rule does not count it, and undefined if that cannot be told. */
export function loggedCharge(rule: LimitRule, intent: Intent): Charge | null | undefined {
  const call = foldCall([intent]);
  const logged = call && factsOfCall(call);
  return logged && chargeUnder(rule, logged.target, logged.facts);
}
