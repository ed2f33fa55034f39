import { decimalParts, type Decimal } from './decimal';
import { emitJson, writeJson, type JsonStyle } from './write-json';

const keysOf = (object: object): string[] => Object.keys(object).sort();
const EXACT: JsonStyle = { keysOf, writeDecimal: spellExactly };
const ROUNDED: JsonStyle = { keysOf, writeDecimal: (decimal) => JSON.stringify(decimal) };

/** One text for each value, for digests: RFC 8785, except that a number that a double cannot hold keeps every digit. */
export function canonicalJson(value: unknown): string {
  return writeJson(value, EXACT);
}

/** `canonicalJson` in pieces, none of which ends inside a string. */
export function emitCanonicalJson(value: unknown, emit: (piece: string) => void): void {
  emitJson(value, EXACT, emit);
}

/** For digests that others compute too: RFC 8785, except that large integers keep every digit. */
export function roundedCanonicalJson(value: unknown): string {
  return writeJson(value, ROUNDED);
}

/** A whole number is spelled like the `bigint` of the same value. */
function spellExactly(decimal: Decimal): string {
  const { significand, exponent } = decimalParts(decimal);
  return exponent < 0n ? `${significand}e${exponent}` : String(significand * 10n ** exponent);
}
