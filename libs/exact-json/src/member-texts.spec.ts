import fc from 'fast-check';
import { itemTexts, memberTexts } from './member-texts';

test('gives each value as it is written', () => {
  expect([...memberTexts(' { "a" : 1.50 , "b":{"a":[9007199254740995,"}\\","]},"\\u0063":"x:y"}\n')]).toEqual([
    ['a', '1.50'],
    ['b', '{"a":[9007199254740995,"}\\","]}'],
    ['c', '"x:y"'],
  ]);
});

test('agrees with the native parser on any object', () => {
  const agrees = fc.property(fc.dictionary(fc.string(), fc.jsonValue()), (object) => {
    const written = Object.entries(object).map(([key, value]) => [key, JSON.stringify(value)]);
    expect([...memberTexts(JSON.stringify(object))]).toEqual(written);
  });
  fc.assert(agrees, { seed: 7 });
});

test('refuses a repeated key, however it is spelt', () => {
  expect(() => memberTexts('{"a":1,"\\u0061":2}')).toThrow('repeats a key');
});

test('gives the items of any array as they are written', () => {
  const agrees = fc.property(fc.array(fc.jsonValue()), (array) => {
    const written = array.map((item) => JSON.stringify(item, null, 1));
    expect(itemTexts(` [ ${written.join(' , ')} ] `)).toEqual(written);
  });
  fc.assert(agrees, { seed: 7 });
});
