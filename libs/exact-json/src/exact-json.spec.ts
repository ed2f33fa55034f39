import fc from 'fast-check';
import {
  canonicalJson,
  isJsonObject,
  JsonError,
  MAX_JSON_VALUES,
  parseArguments,
  parseJson,
  parseLimitedJson,
  roundedCanonicalJson,
  stringifyJson,
  TooManyValues,
  tryParseJson,
} from '.';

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

  it.each([
    '1.123456789012345678',
    '-1000.00000000000001',
    '9007199254740993.0',
    '0.69999999999999996',
    '1234567890123456789E-3',
    '1e-400',
    '4e-324',
  ])('keep every digit of %s', (number) => {
    const text = `{"a":[${number},1.5],"b":"${number}"}`;
    expect(stringifyJson(parseJson(text))).toBe(text);
    expect(isJsonObject(parseJson(number))).toBe(false);
    expect(JSON.stringify(parseJson(number))).toBe(JSON.stringify(Number(number)));
  });

  it('read a number as a double when that loses nothing', () => {
    const text = '[0.30000000000000004,1.50000000000000000000,1.7976931348623157E+308,0.0000000000000000,0e-999,42e2]';
    expect(parseJson(text)).toEqual(JSON.parse(text));
    fc.assert(
      fc.property(fc.double({ noNaN: true, noDefaultInfinity: true }), (double) => {
        expect(parseJson(double.toExponential()) === double).toBe(true);
      }),
      { seed: 1 },
    );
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

it('canonicalJson tells numbers apart by their exact value', () => {
  const canonical = (text: string) => canonicalJson(parseJson(text));
  expect(canonical('[1000.00,0.10,1e21,1.0e-7]')).toBe('[1000,0.1,1e+21,1e-7]');
  expect(new Set(['1000', '1000.00000000000001', '1000.00000000000002'].map(canonical)).size).toBe(3);
  expect(canonical('1000.000000000000010')).toBe(canonical('0.100000000000000001e4'));
  expect(canonical('9007199254740993.0')).toBe('9007199254740993');
});

it('roundedCanonicalJson writes a decimal as RFC 8785 does', () => {
  expect(roundedCanonicalJson(parseJson('{"b":0.10000000000000001,"a":9007199254740993}'))).toBe(
    '{"a":9007199254740993,"b":0.1}',
  );
});

describe('the limit on values', () => {
  const list = (item: string, count: number) => `[${`${item},`.repeat(count - 1)}${item}]`;

  it.each(['{}', '[]', '0', '""', 'null', 'true', 'false'])('counts %s', (item) => {
    expect(() => parseLimitedJson(list(item, MAX_JSON_VALUES))).toThrow('has more than 1000000 values');
  });

  it('counts a number that a double cannot hold as four', () => {
    expect(() => parseLimitedJson(list('1e-400', MAX_JSON_VALUES / 4))).toThrow(TooManyValues);
  });

  it('counts neither keys nor what is inside a string', () => {
    const text = `{"a":"{},[1]","b":${list('0', MAX_JSON_VALUES - 3)}}`;
    expect((parseLimitedJson(text) as any).b).toHaveLength(MAX_JSON_VALUES - 3);
  });

  it('applies to arguments and to text that may be JSON, and not to stored data', () => {
    const text = `{"a":${list('0', MAX_JSON_VALUES)}}`;
    expect(() => parseArguments(text)).toThrow(TooManyValues);
    expect(tryParseJson(text)).toBeUndefined();
    expect((parseJson(text) as any).a).toHaveLength(MAX_JSON_VALUES);
  });
});
