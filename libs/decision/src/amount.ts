import { literalParts } from '@toolgate/exact-json';

/** Limits add in units of 10^-18, so 0.1 + 0.2 is 0.3. */
const PLACES = 18;
export const ONE = 10n ** BigInt(PLACES);
/** One amount must be below this, so that any number of them can be summed in the 60 digits that are stored. */
export const MAX_UNITS = 10n ** 40n * ONE;
const MAX_ZEROS = 60 + PLACES;
const MILLIONTH = ONE / 1_000_000n;
/** No two numbers of this many digits round to the same double. */
const EXACT_DIGITS = 15;

// A limited call takes many of these conversions, so they avoid arithmetic with a `bigint`, which is slow.

/** A finite number in units, rounded away from zero. Past 10^60 the result is only some number as large. */
export function toUnits(number: number | bigint | string): bigint {
  if (typeof number === 'bigint') return number * ONE;
  const double = Number(number);
  const isExact = typeof number === 'number' || number === '0' || (number.length <= EXACT_DIGITS && double !== 0);
  if (isExact && Number.isSafeInteger(double)) return BigInt(double) * ONE;
  const millionths = Math.round(double * 1e6);
  const isShort = isExact && Math.abs(millionths) < 10 ** EXACT_DIGITS && millionths / 1e6 === double;
  return isShort ? BigInt(millionths) * MILLIONTH : literalUnits(String(number));
}

function literalUnits(literal: string): bigint {
  const { sign, digits, point, power } = literalParts(literal);
  const length = Math.min(Math.max(point + Number(power) + PLACES, 0), digits.length + MAX_ZEROS);
  const kept = BigInt(digits.slice(0, length).padEnd(length, '0'));
  const units = /[1-9]/.test(digits.slice(length)) ? kept + 1n : kept;
  return sign ? -units : units;
}

/** The shortest decimal text, without an exponent. */
export function fromUnits(units: bigint): string {
  if (units < 0n) return `-${fromUnits(-units)}`;
  const digits = String(units).padStart(PLACES + 1, '0');
  const [whole, fraction] = [digits.slice(0, -PLACES), digits.slice(-PLACES).replace(/0+$/, '')];
  return fraction ? `${whole}.${fraction}` : whole;
}
