import fc from 'fast-check';
import { canonicalJson, JsonError, parseArguments, parseJson, stringifyJson } from './index';

describe('parseJson and stringifyJson', () => {
  it('keep every digit of a large integer', () => {
    const text = '{"row":9007199254740995,"list":[-9007199254740993,1000000000000000],"text":"9007199254740995"}';
    expect(parseJson(text)).toEqual({
      row: 9007199254740995n,
      list: [-9007199254740993n, 1e15],
      text: '9007199254740995',
    });
    expect(stringifyJson(parseJson(text))).toBe(text);
  });

  it('write back what they read', () => {
    fc.assert(
      fc.property(fc.json(), fc.bigInt(), (json, integer) => {
        const text = `[${JSON.stringify(JSON.parse(json))},${integer}]`;
        expect(stringifyJson(parseJson(text))).toBe(text);
      }),
      { seed: 1 },
    );
  });

  it('treat __proto__ as a key', () => {
    const text = '{"__proto__":{"row":9007199254740995}}';
    expect((parseJson(text) as any).row).toBeUndefined();
    expect(stringifyJson(parseJson(text))).toBe(text);
  });

  it.each([
    ['['.repeat(100_000), 'nested more than 128'],
    ['{"a":1e999}', 'too large'],
    ['9'.repeat(1000), 'too large'],
    ['{"secret', 'not valid JSON'],
  ])('refuse bad text %#', (text, message) => {
    expect(() => parseJson(text)).toThrow(message);
  });
});

describe('parseArguments', () => {
  it('reads blank text as no arguments', () => {
    expect(parseArguments(' ')).toEqual({ text: '{}', value: {} });
  });

  it('keeps the text, on one line', () => {
    expect(parseArguments('{\n"a": 1.50, "b:": "\\":"}').text).toBe('{ "a": 1.50, "b:": "\\":"}');
  });

  it('gives text that means the same after UTF-8 encoding', () => {
    const { text, value } = parseArguments('{"a":"\ud83d🙂"}');
    expect(JSON.parse(Buffer.from(text).toString())).toEqual(value);
  });

  it.each(['{"a":1,"a":1}', '{"a":1,"\\u0061":2}', '{"l":[{"a":1,"a":2}]}', '[]', '{"a":1},"name":"x"'])(
    'refuses %s',
    (text) => expect(() => parseArguments(text)).toThrow(JsonError),
  );
});

it('canonicalJson ignores the order of keys', () => {
  expect(canonicalJson({ b: [{ d: 1n, c: undefined }], a: null })).toBe('{"a":null,"b":[{"d":1}]}');
});
