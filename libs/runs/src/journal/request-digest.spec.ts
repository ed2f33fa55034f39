import { hash } from 'node:crypto';
import { canonicalJson, parseJson } from '@toolgate/exact-json';
import fc from 'fast-check';
import { requestDigest } from './request-digest';

describe('requestDigest', () => {
  it('is the digest of the whole canonical text, which stored runs hold', () => {
    const long = fc.string({ unit: fc.constantFrom(...'a"\n—😀', '\ud83d'), minLength: 200, maxLength: 600 });
    fc.assert(
      fc.property(
        fc.array(fc.oneof(fc.jsonValue(), long), { maxLength: 12 }),
        (value) => requestDigest(value) === hash('sha256', canonicalJson(value)),
      ),
      { seed: 1, numRuns: 100 },
    );
  });

  it('sorts keys, and keeps every digit', () => {
    const value = parseJson('{"b":[9007199254740993,0.10000000000000000001,{}],"a":[[],null]}');
    const text = '{"a":[[],null],"b":[9007199254740993,10000000000000000001e-20,{}]}';
    expect(requestDigest(value)).toBe(hash('sha256', text));
  });
});
