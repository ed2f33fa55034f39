import { parseArgumentPath } from '@toolgate/contracts';
import { parseArguments, stringifyJson } from '@toolgate/exact-json';
import { Redactor } from './redactor';

const redactor = (paths: string[], patterns: string[] = []) => new Redactor({ paths, patterns });
const masked = (text: string, paths: string[], patterns?: string[]) =>
  stringifyJson(redactor(paths, patterns).arguments(parseArguments(text).value)).replaceAll('[redacted]', '#');

it.each([
  ...[
    'a.b',
    'a[*].b',
    'a[].b',
    'a.*.b',
    'a[0].b',
    '$.a.b',
    '$..b',
    '**.b',
    'args.a.b',
    '/a/0/b',
    `$['a']["b"]`,
    ' A.B ',
  ],
  'a.b*',
])('finds a value by the path %s', (path) => {
  expect(masked('{"a":[{"b":{"x":1},"c":9007199254740993}]}', [path])).toBe('{"a":[{"b":"#","c":9007199254740993}]}');
});

it.each(['', '$', 'a, b', 'a b', 'a.', 'a[', 'a[b]', '/a//b'])('takes %j for no path', (path) => {
  expect(parseArgumentPath(path)).toBeNull();
});

it.each([
  ['{"PIN":true,"b":{"pin":1}}', ['pin'], [], '{"PIN":"#","b":{"pin":1}}'],
  ['{"a.b":1,"a":{"b":2}}', ['["a.b"]'], [], '{"a.b":"#","a":{"b":2}}'],
  ['{"__proto__":{"pin":1}}', ['**.pin'], [], '{"__proto__":{"pin":"#"}}'],
  ['{"pin":"4711","note":"is 4711, not 47110"}', ['pin'], [], '{"pin":"#","note":"is #, not 47110"}'],
  ['{"pin":1,"count":1}', ['pin'], [], '{"pin":"#","count":1}'],
  ['{"card":"{\\"pin\\":1,\\"b\\":2}"}', ['card.pin'], [], '{"card":"{\\"pin\\":\\"#\\",\\"b\\":2}"}'],
  [`{"card":"{'pin': 1}","b":"{x"}`, ['**.pin'], [], '{"card":"#","b":"{x"}'],
  ['{"a":41111111111111111,"b":"x\\u00341111111111111111"}', [], ['^\\d{17}$'], '{"a":"#","b":"x#"}'],
  ['{"a@x.test":1,"b@x.test":2}', [], ['\\w+@x\\.test'], '{"#":1,"# (2)":2}'],
  ['{"url":"?to=a%40x.test"}', [], ['\\w+@x\\.test'], '{"url":"?to=#"}'],
  ['{"a":{"pin":"1","b":"1"}}', [], ['"pin":"[^"]+"'], '{"a":{"pin":"#","b":"1"}}'],
])('masks %s by %j and %j', (text, paths, patterns, expected) => {
  expect(masked(text, paths, patterns)).toBe(expected);
});

it('masks a quote that is escaped, cut short or across the end of an excerpt', () => {
  const key = Array.from({ length: 100 }, (_, at) => `k${at}`).join('');
  const quotes = redactor(['*']);
  quotes.arguments({ name: 'Zoë "Z" Li', key, cvc: 12 });
  expect(quotes.text('Zo\\u00eb \\"Z\\" Li, Zo%C3%AB+%22Z%22+Li, 12, 120')).toBe(
    '[redacted], [redacted], [redacted], 120',
  );
  expect(quotes.text(`Bad ${key.slice(0, 96)}…`)).toBe('Bad [redacted]…');
  expect(quotes.text(`Bad ${key}`, 10)).toBe('Bad [redacted]');
});
