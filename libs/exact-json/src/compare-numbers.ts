import { decimalParts, type Decimal } from './decimal';

export type JsonNumber = number | bigint | Decimal;

const order = <T>(a: T, b: T): number => (a < b ? -1 : a > b ? 1 : 0);

/** -1, 0 or 1, by every digit of two finite numbers. */
export function compareNumbers(a: JsonNumber, b: JsonNumber): number {
  const rough = order(Number(a), Number(b));
  if (rough !== 0 || (typeof a === 'number' && typeof b === 'number')) return rough;

  const [left, right] = [decimalParts(a), decimalParts(b)];
  const sign = order(left.significand, 0n);
  if (sign !== order(right.significand, 0n)) return order(left.significand, right.significand);
  // An exponent may be far too large to multiply out.
  const [leftDigits, rightDigits] = [String(left.significand), String(right.significand)];
  const size = order(left.exponent + BigInt(leftDigits.length), right.exponent + BigInt(rightDigits.length));
  return sign * (size || order(leftDigits, rightDigits)) || 0;
}
