const LITERAL = /^(-?)(\d+)(?:\.(\d+))?(?:e([+-]?\d+))?$/i;

let roundings = 0;

/** A number with a fraction or an exponent, and with digits that a double would lose. */
export class Decimal {
  /** `text` is the number as it was written. */
  constructor(readonly text: string) {}

  toString(): string {
    return this.text;
  }

  /** `JSON.stringify` can write only the nearest double. `stringifyJson` writes the digits. */
  toJSON(): number {
    roundings++;
    return Number(this.text);
  }
}

/** Goes up whenever `JSON.stringify` meets a `Decimal`. */
export function roundingCount(): number {
  return roundings;
}

/** A decimal literal as it is written. Its decimal point comes after `point` of the digits. */
export function literalParts(literal: string): { sign: string; digits: string; point: number; power: string } {
  const [, sign = '', whole = '', fraction = '', power = '0'] = LITERAL.exec(literal) ?? [];
  return { sign, digits: whole + fraction, point: whole.length, power };
}

/** A number as `significand` times ten to the `exponent`, with no zero at the end of `significand` unless it is 0. */
export interface DecimalParts {
  readonly significand: bigint;
  readonly exponent: bigint;
}

/** A double counts as its shortest spelling, so 0.1 is one tenth. The number must be finite. */
export function decimalParts(number: number | bigint | Decimal): DecimalParts {
  const { sign, digits, point, power } = literalParts(String(number));
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  if (end === 0) return { significand: 0n, exponent: 0n };
  return { significand: BigInt(sign + digits.slice(0, end)), exponent: BigInt(power) + BigInt(point - end) };
}

/** Whether a decimal literal has the same value after it is read as a double and written again. */
export function fitsDouble(literal: string): boolean {
  const double = Number(literal);
  const shortest = String(double);
  if (shortest === literal) return true;
  // The double is the nearest to the literal, so with the same digits it has the same exponent.
  return Number.isFinite(double) && significantDigits(shortest) === significantDigits(literal);
}

function significantDigits(literal: string): string {
  return /^[-0.]*([1-9](?:[\d.]*[1-9])?)/.exec(literal)?.[1]?.replace('.', '') ?? '';
}
