import { fitsDouble } from '@toolgate/exact-json';
import { ConditionFailure } from './condition-failure';

export type Double = number | Inexact;

/**
 * A number that a double cannot hold, as bounds that hold both its exact value and the double that it rounds to.
 * Servers read it either way, so a condition has an answer only if that is the same everywhere between the bounds.
 */
export class Inexact {
  private constructor(
    readonly low: number,
    readonly high: number,
    /** The digits, if the number was written out and not computed. */
    readonly text?: string,
  ) {}

  static written(text: string): Inexact {
    const { low, high } = Inexact.around(Number(text));
    return new Inexact(low, high, text.length <= MAX_EXACT_LENGTH ? text : undefined);
  }

  /** Bounds that reach at least one double past the given ones on each side. */
  static around(...doubles: number[]): Inexact {
    const margin = (double: number): number => Math.abs(double) * Number.EPSILON + Number.MIN_VALUE;
    const [low, high] = [Math.min(...doubles), Math.max(...doubles)];
    if (!Number.isFinite(low) || !Number.isFinite(high)) throw tooPrecise();
    return new Inexact(low - margin(low), high + margin(high));
  }
}

export function tooPrecise(): ConditionFailure {
  return new ConditionFailure('a number has too many digits to judge exactly');
}

export function boundsOf(value: Double): [low: number, high: number] {
  return value instanceof Inexact ? [value.low, value.high] : [value, value];
}

const DECIMAL = /^(?:\+|(-))?(?=\.?\d)(\d*)(?:\.(\d*))?(e[+-]?\d+)?$/i;
/** Reading digits exactly takes more than linear time. */
const MAX_EXACT_LENGTH = 1000;

/** Undefined if the text is not a decimal number within the range of doubles. */
export function readDouble(text: string): Double | undefined {
  const [matched, sign = '', whole, fraction, exponent = ''] = DECIMAL.exec(text) ?? [];
  const double = Number(text);
  if (matched === undefined || !Number.isFinite(double)) return undefined;
  const literal = `${sign}${whole || 0}.${fraction || 0}${exponent}`;
  return text.length <= MAX_EXACT_LENGTH && fitsDouble(literal) ? double : Inexact.written(literal);
}
