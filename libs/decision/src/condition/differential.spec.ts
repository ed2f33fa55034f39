import { Environment } from '@marcbachmann/cel-js';
import fc from 'fast-check';
import { compileExpression } from './compile-condition';
import { ConditionFailure } from './condition-failure';
import { Evaluation } from './evaluation';
import { asBoolean } from './macros';

type Answer = boolean | 'fails';

const library = new Environment({ homogeneousAggregateLiterals: false }).registerVariable('args', 'map<string, dyn>');

function theirs(when: string, args: object): Answer {
  try {
    return library.evaluate(when, { args }) as boolean;
  } catch {
    return 'fails';
  }
}

/** A condition that does not compile, or an error that is not a `ConditionFailure`, fails the test. */
function ours(when: string, args: object): Answer {
  const { evaluate } = compileExpression(when, 'when');
  try {
    return asBoolean(evaluate(new Evaluation({ args })));
  } catch (error) {
    if (error instanceof ConditionFailure) return 'fails';
    throw error;
  }
}

/**
 * Where Toolgate means to answer otherwise than the library: the reason, an example, our answer and the library's.
 * The generator below stays clear of each, so any other disagreement fails the test.
 */
const INTENDED_DIFFERENCES: [why: string, when: string, ours: Answer, theirs: Answer][] = [
  ['different types do not compare', 'args.text == 4200', 'fails', false],
  ['different types do not compare', 'args.text in [4200]', 'fails', false],
  ['integers and doubles mix in arithmetic', 'args.n * 2 == 3.0', true, 'fails'],
  ['doubles have a remainder', 'args.n % 1.0 == 0.5', true, 'fails'],
  ['a result that is not a number has no answer', '0.0 / 0.0 > 1.0', 'fails', false],
  ['a long decimal is not rounded', '1000.00000000000001 > 1000.0', 'fails', false],
  ['conversions are strict', 'int("") == 0', 'fails', true],
  ['every integer operation is checked for overflow', '-(-9223372036854775807 - 1) > 0', 'fails', true],
  ['only ASCII letters change case', '"É".lowerAscii() == "É"', true, false],
  ['strings are indexed by code point', '"😀a".indexOf("a") == 1', true, false],
  ['strings are ordered by code point', '"\\uffff" < "😀"', true, false],
  ["`trim` removes Unicode's spaces, not JavaScript's", '"\\ufeffa".trim() == "a"', false, true],
  ['a bytes literal is UTF-8', 'size(b"é") == 2', true, false],
  ['a pattern is in RE2 syntax', '"A".matches("^\\\\pL$")', true, false],
  ['a date must exist', 'timestamp("2026-02-30T00:00:00Z").getMonth() == 2', 'fails', true],
  ['a map may not repeat a key', 'size({"a": 1, "a": 2}) == 1', 'fails', true],
  ['work is limited', 'args.long.all(a, args.long.all(b, true))', 'fails', true],
];

it.each(INTENDED_DIFFERENCES)('differs on purpose, since %s: %s', (_, when, our, their) => {
  const args = { text: '4200', n: 1.5, long: Array(1000).fill(0) };
  expect({ ours: ours(when, args), theirs: theirs(when, args) }).toEqual({ ours: our, theirs: their });
});

const word = fc.string({ unit: fc.constantFrom(...'abAB, 1'), maxLength: 3 });
const quarter = fc.integer({ min: -8, max: 8 }).map((count) => count / 4);

/** `args.absent` is never there, and `args.maybe` only sometimes, so that failures meet every operator. */
const anyArguments = fc.record(
  {
    n: quarter,
    s: word,
    b: fc.boolean(),
    numbers: fc.array(quarter, { maxLength: 3 }),
    words: fc.array(word, { maxLength: 3 }),
    map: fc.dictionary(fc.constantFrom('a', 'b', 'A'), quarter, { noNullPrototype: true }),
    maybe: fc.record({ n: quarter, b: fc.boolean() }, { requiredKeys: [], noNullPrototype: true }),
  },
  { noNullPrototype: true },
);

/** Well-typed expressions. In a form, `<type>` is any expression of that type. */
const GRAMMAR: Record<string, { leaves: fc.Arbitrary<string>; forms: string[] }> = {
  bool: {
    leaves: fc.constantFrom('true', 'false', 'args.b', 'args.maybe.b', 'has(args.maybe.n)', 'has(args.absent)'),
    forms: [
      '!<bool>',
      '<bool> && <bool>',
      '<bool> || <bool>',
      '<bool> ? <bool> : <bool>',
      ...['==', '!=', '<', '<=', '>', '>='].flatMap((op) =>
        ['int', 'double', 'string', 'bool'].map((type) => `<${type}> ${op} <${type}>`),
      ),
      '<int> < <double>',
      '<double> <= <int>',
      '<numbers> == <numbers>',
      '<words> != <words>',
      '<double> in <numbers>',
      '<string> in <words>',
      '<string> in args.map',
      '<string>.contains(<string>)',
      '<string>.startsWith(<string>)',
      '<string>.endsWith(<string>)',
      '<string>.matches("^[ab]+,?")',
      '<numbers>.all(x, x > <double> || <bool>)',
      '<numbers>.exists(x, x == <double> && <bool>)',
      '<words>.exists_one(x, x < <string>)',
      '<numbers>.exists(x, <numbers>.all(y, x >= y))',
      'args.map.exists(k, args.map[k] > <double>)',
    ],
  },
  int: {
    leaves: fc.integer({ min: -3, max: 3 }).map((value) => `(${value})`),
    forms: [
      ...['+', '-', '*', '/', '%'].map((op) => `<int> ${op} <int>`),
      '-<int>',
      '<bool> ? <int> : <int>',
      'size(<string>)',
      '<words>.size()',
      'size(args.map)',
      'int(<double>)',
      'int(string(<int>))',
      '<string>.indexOf(<string>)',
      '<string>.lastIndexOf(<string>)',
    ],
  },
  double: {
    leaves: fc.oneof(
      quarter.map((value) => `(${value.toFixed(2)})`),
      fc.constantFrom('args.n', 'args.n', 'args.maybe.n'),
    ),
    forms: [
      ...['+', '-', '*'].map((op) => `<double> ${op} <double>`),
      '<double> / 4.0',
      '-<double>',
      'double(<int>)',
      '<numbers>[<int>]',
      'args.map[<string>]',
      'cel.bind(v, <double>, v * v)',
    ],
  },
  string: {
    leaves: fc.oneof(
      word.map((text) => `"${text}"`),
      fc.constant('args.s'),
    ),
    forms: [
      '<string> + <string>',
      '<string>.lowerAscii()',
      '<string>.upperAscii()',
      '<string>.trim()',
      '<string>.substring(<int>)',
      '<string>.substring(<int>, <int>)',
      'string(<int>)',
      'string(<bool>)',
      '<words>.join(<string>)',
      '<words>[0]',
    ],
  },
  numbers: {
    leaves: fc.constant('args.numbers'),
    forms: [
      '[<double>, <double>]',
      '<numbers> + <numbers>',
      '<numbers>.filter(x, x < <double>)',
      '<numbers>.map(x, x * <double>)',
    ],
  },
  words: {
    leaves: fc.constant('args.words'),
    forms: ['[<string>, <string>]', '<string>.split(",")', '<words>.map(x, x != <string>, x + <string>)'],
  },
};

const expression: Record<string, fc.Memo<string>> = Object.fromEntries(
  Object.entries(GRAMMAR).map(([type, { leaves, forms }]) => [
    type,
    fc.memo((depth) => {
      if (depth <= 1) return leaves;
      const compound = fc.oneof(...forms.map((form) => fill(form, depth - 1)));
      return fc.oneof({ arbitrary: leaves, weight: 1 }, { arbitrary: compound, weight: 3 });
    }),
  ]),
);

function fill(form: string, depth: number): fc.Arbitrary<string> {
  const parts = form.split(/<(\w+)>/).map((part, index) => (index % 2 ? expression[part]!(depth) : fc.constant(part)));
  return fc.tuple(...parts).map((texts) => `(${texts.join('')})`);
}

it('agrees with the library on other well-typed conditions, failures included', () => {
  const seen = { true: 0, false: 0, fails: 0 };
  const conditions = fc.oneof(...GRAMMAR['bool']!.forms.map((form) => fill(form, 3)));
  fc.assert(
    fc.property(conditions, anyArguments, (when, args) => {
      const answer = ours(when, args);
      seen[`${answer}`]++;
      expect(answer).toBe(theirs(when, args));
    }),
    { seed: 12, numRuns: 1500 },
  );
  // A generator whose conditions mostly fail would compare nothing.
  for (const count of Object.values(seen)) expect(count).toBeGreaterThan(200);
});
