import { literalParts } from '@toolgate/exact-json';

/** Limits add in units of 10^-18, so 0.1 + 0.2 is 0.3. */
const PLACES = 18;
export const ONE = 10n ** BigInt(PLACES);
/** One amount must be below this, so that any number of them can be summed in the 60 digits that are stored. */
export const MAX_UNITS = 10n ** 40n * ONE;
const MAX_ZEROS = 60 + PLACES;

// Both move the decimal point in the text, since each step with a `bigint` is slow, and a limited call takes many.

/** A finite number in units, rounded away from zero. Past 10^60 the result is only some number as large. */
export function toUnits(number: number | bigint | string): bigint {
  const { sign, digits, point, power } = literalParts(String(number));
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
