import type { UnsignedInt } from '@marcbachmann/cel-js/evaluator';
import { ConditionFailure } from './condition-failure';
import { boundsOf, Inexact, tooPrecise, type Double } from './inexact';

export type Numeric = Double | bigint | UnsignedInt;

/** Each function here gives a number below, at or above zero, as `a` is below, at or above `b`. */
export function naturalOrder<T>(a: T, b: T): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

export function numberOrder(a: Numeric, b: Numeric): number {
  if (a instanceof Inexact || b instanceof Inexact) {
    const [aLow, aHigh] = boundsOf(a instanceof Inexact ? a : Number(a));
    const [bLow, bHigh] = boundsOf(b instanceof Inexact ? b : Number(b));
    if (aHigh >= bLow && aLow <= bHigh) throw tooPrecise();
    return naturalOrder(aLow, bLow);
  }
  const [left, right] = [a.valueOf(), b.valueOf()];
  if (typeof left !== typeof right && Number(left) === Number(right) && !Number.isSafeInteger(Number(left))) {
    throw new ConditionFailure('a number is too large to compare exactly');
  }
  return naturalOrder(left, right);
}

/** By code point. JavaScript orders by UTF-16 unit, which puts an emoji before U+FFFD. */
export function stringOrder(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a.charCodeAt(at) === b.charCodeAt(at)) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}
