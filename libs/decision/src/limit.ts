import { hash } from 'node:crypto';
import { memoize, type Charge, type Limit, type LimitTotal, type Rule } from '@toolgate/contracts';
import { canonicalJson } from '@toolgate/exact-json';
import { addAmounts, exceeds, fromUnits, toUnits } from './amount';
import { ConditionFailure } from './condition/condition-failure';
import { unitsOf } from './condition/decimal-arithmetic';
import type { Evaluation } from './condition/evaluation';
import { toJson } from './condition/to-json';
import { programOf } from './rule-program';

export type LimitRule = Rule & { readonly limit: Limit };

export function hasLimit(rule: Rule): rule is LimitRule {
  return Boolean(rule.limit);
}

/** A digest of what a rule counts. Its name, effect, mode, window and `max` can change without a new count. */
export const meterOf = memoize(({ tools, when, limit }: LimitRule): string =>
  hash('sha256', JSON.stringify([[...new Set(tools)].sort(), when, limit.sum, limit.per])).slice(0, 32),
);

/** What the call adds to the rule's total. Throws if that cannot be told, or is not a number from zero up. */
export function chargeOf(rule: LimitRule, evaluation: Evaluation): Charge {
  const { sum, per } = programOf(rule);
  const units = unitsOf(sum?.evaluate(evaluation));
  if (units === undefined) throw new ConditionFailure('the amount is not a number');
  if (units < 0n) throw new ConditionFailure('the amount is negative');
  return {
    meter: meterOf(rule),
    bucket: per ? bucketOf(per.evaluate(evaluation), evaluation) : '',
    amount: fromUnits(units),
    window_seconds: rule.limit.window_seconds,
    max: fromUnits(toUnits(rule.limit.max)),
  };
}

/** Many servers take `42` and `"42"` for the same customer, so they share a total. */
function bucketOf(value: unknown, evaluation: Evaluation): string {
  return canonicalJson(toJson(value, evaluation, canonicalJson));
}

export function totalOf({ name, limit }: LimitRule, charge: Charge, used: string): LimitTotal {
  const { meter, amount, window_seconds, max } = charge;
  const total = addAmounts(used, amount);
  return {
    rule: name,
    meter,
    per: limit.per,
    window_seconds,
    max,
    used,
    amount,
    total,
    exceeded: exceeds(used, charge),
  };
}

/** A call adds to each total once, however many rules read that total. */
export function distinctCharges(charges: readonly Charge[]): Charge[] {
  return [...new Map(charges.map((charge) => [charge.meter, charge])).values()];
}
