import type { StoredEvent } from '@toolgate/audit-chain';
import type { Charge } from '@toolgate/contracts';
import { chargeUnder, coversRedacted, readsRedacted, type LimitRule } from '@toolgate/decision';
import { factsOfCall } from '../calls/facts-of-call';
import { foldCall } from '../calls/fold-call';

export type Intent = Extract<StoredEvent, { type: 'call' }>;

export interface LoggedCharge {
  /** Null if the rule does not count the call, and undefined if the amount or the bucket cannot be told. */
  charge: Charge | null | undefined;
  /** Set if the rule reads what was redacted. */
  readsMask?: boolean;
  /** Set if its `tools` or `when` does. The call is then taken to pass them. */
  assumed?: boolean;
}

/** What a logged intent adds to a limit. */
export function loggedCharge(rule: LimitRule, intent: Intent): LoggedCharge {
  const call = foldCall([intent]);
  const logged = call && factsOfCall(call);
  if (!logged) return { charge: null };
  const { target, facts } = logged;
  if (!call.redacted) return { charge: chargeUnder(rule, target, facts) };

  const covers = coversRedacted(rule, logged);
  if (covers === false) return { charge: null };
  const whenIsMasked = readsRedacted(rule, ['when'], logged);
  const assumed = !covers || whenIsMasked;
  const tried = assumed ? { ...rule, tools: ['*/*'], when: whenIsMasked ? null : rule.when } : rule;
  const charge = chargeUnder(tried, target, facts);
  if (charge === null) return { charge };
  if (readsRedacted(rule, ['sum', 'per'], logged)) return { charge: undefined, readsMask: true, assumed };
  return { charge, readsMask: assumed, assumed };
}
