import { allows, withTicked, withUnticked } from './allowlist';

const offered = ['get_user', 'get_order', 'delete_user'];

test.each([
  ['get_*', 'get_user', true],
  ['*_user', 'delete_user', true],
  ['g*_*r', 'get_user', true],
  ['a*a', 'a', false],
  ['a*b*b', 'ab', false],
  ['get.user', 'get_user', false],
  ['GET_*', 'get_user', false],
])('%s covers %s: %s', (pattern, name, expected) => {
  expect(allows('tool', [pattern], name)).toBe(expected);
});

test('unticking spells out only the pattern in the way, and keeps names that the server does not list', () => {
  expect(withUnticked('tool', null, ['delete_user'], offered)).toEqual(['get_user', 'get_order']);
  expect(withUnticked('tool', ['get_*', 'list_*', 'gone'], ['get_user'], offered)).toEqual([
    'get_order',
    'list_*',
    'gone',
  ]);
  expect(withUnticked('tool', ['get_user'], ['get_user'], offered)).toEqual([]);
});

test('ticking adds one name', () => {
  expect(withTicked('tool', ['get_*'], ['delete_user'])).toEqual(['get_*', 'delete_user']);
});

test('a tool whose name has a wildcard never enters the list', () => {
  expect(withTicked('tool', [], ['*'])).toEqual([]);
  expect(withUnticked('tool', null, ['delete_user'], ['*', ...offered])).toEqual(['get_user', 'get_order']);
});

test('unticking a resource also unticks each template that would still allow it', () => {
  const items = ['wiki://a', 'wiki://{page}', 'file://b'];
  expect(withUnticked('resource', ['*'], ['wiki://a'], items)).toEqual(['file://b']);
});
