import fc from 'fast-check';
import { indentJson } from './indent-json';

test('lays any JSON out as JSON.stringify does', () => {
  const property = fc.property(fc.jsonValue({ stringUnit: 'binary' }), fc.nat(3), (value, spaces) => {
    expect(indentJson(JSON.stringify(value, null, spaces))).toBe(JSON.stringify(value, null, 2));
  });
  fc.assert(property, { seed: 1 });
});

test('keeps numbers as written, and shows the letters behind escapes', () => {
  const text = String.raw`[12345678901234567891,1.10,1e3,"\u0065vil, [\"x\"]\\"]`;
  expect(indentJson(text).split('\n  ')).toEqual([
    '[',
    '12345678901234567891,',
    '1.10,',
    '1e3,',
    String.raw`"evil, [\"x\"]\\"` + '\n]',
  ]);
});

test('takes arguments of the largest size', () => {
  const value = { text: '"\n'.repeat(250_000) };
  expect(indentJson(JSON.stringify(value))).toBe(JSON.stringify(value, null, 2));
});
