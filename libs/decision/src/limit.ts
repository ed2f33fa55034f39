import { hash } from 'node:crypto';
import { memoize, type Charge, type Limit, type LimitTotal, type Rule } from '@toolgate/contracts';
import { canonicalJson } from '@toolgate/exact-json';
import { fromUnits, toUnits } from './amount';
import { ConditionFailure } from './condition/condition-failure';
import { unitsOf } from './condition/decimal-arithmetic';
import type { Evaluation } from './condition/evaluation';
import { toJson } from './condition/to-json';
import { programOf } from './rule-program';

export type LimitRule = Rule & { readonly limit: Limit };

export function hasLimit(rule: Rule): rule is LimitRule {
  return Boolean(rule.limit);
}

const HALF_DIGEST = 16;
const digest = (...parts: unknown[]): string => hash('sha256', JSON.stringify(parts)).slice(0, HALF_DIGEST);

/** A digest of what a rule counts. Its name, effect, mode, window and `max` are no part of that. */
export const meterOf = memoize(
  ({ tools, when, limit }: LimitRule): string =>
    digest(limit.sum, limit.per) + digest([...new Set(tools)].sort(), when),
);

/** The start of a meter's digest, which is the same for all rules with the same `sum` and `per`. */
export function measureOf(meter: string): string {
  return meter.slice(0, HALF_DIGEST);
}

const maxOf = memoize(({ max }: Limit): string => fromUnits(toUnits(max)));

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
    max: maxOf(rule.limit),
  };
}

/** Many servers take `42` and `"42"` for the same customer, so they share a total. */
function bucketOf(value: unknown, evaluation: Evaluation): string {
  return canonicalJson(toJson(value, evaluation, canonicalJson));
}

export function totalOf({ name, limit, mode }: LimitRule, charge: Charge, used: string): LimitTotal {
  const { meter, amount, window_seconds, max } = charge;
  const monitored = mode === 'monitor';
  return {
    rule: name,
    meter,
    per: limit.per,
    window_seconds,
    max,
    amount,
    ...standing(toUnits(used), charge),
    monitored,
  };
}

/** Where a limit stands once `amount` is added to `used`, which is in units. */
export function standing(
  used: bigint,
  { amount, max }: Pick<Charge, 'amount' | 'max'>,
): Pick<LimitTotal, 'used' | 'total' | 'exceeded'> {
  const total = used + toUnits(amount);
  return { used: fromUnits(used), total: fromUnits(total), exceeded: total > toUnits(max) };
}
