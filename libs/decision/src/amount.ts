import { decimalParts, Decimal } from '@toolgate/exact-json';

/** Limits add in units of 10^-18, so 0.1 + 0.2 is 0.3. */
const PLACES = 18n;
export const ONE = 10n ** PLACES;
/** One amount must be below this, so that any number of them can be summed in the 60 digits that are stored. */
export const MAX_UNITS = 10n ** 40n * ONE;
const MAX_EXPONENT = 60n;

/** A finite number in units, rounded away from zero. Past 10^60 the result is only some number as large. */
export function toUnits(number: number | bigint | string): bigint {
  const { significand, exponent } = decimalParts(new Decimal(String(number)));
  if (exponent >= -PLACES) return significand * 10n ** ((exponent < MAX_EXPONENT ? exponent : MAX_EXPONENT) + PLACES);
  const dropped = -exponent - PLACES;
  const kept = dropped > String(significand).length ? 0n : significand / 10n ** dropped;
  // The significand does not end in zero, so something was dropped.
  return kept + (significand < 0n ? -1n : 1n);
}

/** The shortest decimal text, without an exponent. */
export function fromUnits(units: bigint): string {
  if (units < 0n) return `-${fromUnits(-units)}`;
  const fraction = String(units % ONE)
    .padStart(Number(PLACES), '0')
    .replace(/0+$/, '');
  return fraction ? `${units / ONE}.${fraction}` : String(units / ONE);
}
