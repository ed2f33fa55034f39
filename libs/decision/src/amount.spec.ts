import fc from 'fast-check';
import { fromUnits, MAX_UNITS, toUnits } from './amount';

it('reads any literal as arithmetic on whole numbers does, and writes it back', () => {
  const digits = fc.stringMatching(/^0{0,3}\d{1,25}0{0,3}$/);
  const property = fc.property(
    fc.boolean(),
    digits,
    digits,
    fc.integer({ min: -70, max: 50 }),
    (minus, a, b, power) => {
      const [scaled, divisor] = [BigInt(a + b) * 10n ** BigInt(118 + power), 10n ** BigInt(100 + b.length)];
      const expected = ((scaled + divisor - 1n) / divisor) * (minus ? -1n : 1n);
      expect(toUnits(`${minus ? '-' : ''}${a}.${b}e${power}`)).toBe(expected);
      expect(toUnits(fromUnits(expected))).toBe(expected);
      expect(fromUnits(expected)).toMatch(/^-?(0|[1-9]\d*)(\.\d*[1-9])?$/);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});

it('gives a double and a short text the value of their digits', () => {
  const whole = fc.oneof(fc.nat(), fc.maxSafeNat(), fc.nat({ max: 10 ** 6 }));
  const property = fc.property(fc.boolean(), whole, fc.integer({ min: -20, max: 6 }), (minus, digits, power) => {
    const text = `${minus ? '-' : ''}${digits}e${power}`;
    const padded = (literal: string) => literal.replace(/\d/, `${'0'.repeat(20)}$&`);
    expect(toUnits(text)).toBe(toUnits(padded(text)));
    expect(toUnits(Number(text))).toBe(toUnits(padded(String(Number(text)))));
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
  expect(['7e-400', '0', '0.0', '1.0000000000000001', 0.1 + 0.2, 5n].map(toUnits).map(fromUnits)).toEqual([
    '0.000000000000000001',
    '0',
    '0',
    '1.0000000000000001',
    '0.30000000000000004',
    '5',
  ]);
});

it('takes an exponent of any size', () => {
  const huge = '9'.repeat(400);
  expect(toUnits(`0.001e${huge}`)).toBeGreaterThan(MAX_UNITS);
  expect([toUnits(`0e${huge}`), toUnits(`7e-${huge}`), toUnits(`-7e-${huge}`)]).toEqual([0n, 1n, -1n]);
});
