import { allows, withTool } from './allowlist';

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
  expect(allows([pattern], name)).toBe(expected);
});

test('unticking spells out only the pattern in the way, and keeps names that the server does not list', () => {
  expect(withTool(null, 'delete_user', false, offered)).toEqual(['get_user', 'get_order']);
  expect(withTool(['get_*', 'list_*', 'gone'], 'get_user', false, offered)).toEqual(['get_order', 'list_*', 'gone']);
  expect(withTool(['get_user'], 'get_user', false, offered)).toEqual([]);
});

test('ticking adds one name', () => {
  expect(withTool(['get_*'], 'delete_user', true, offered)).toEqual(['get_*', 'delete_user']);
});

test('a tool whose name has a wildcard never enters the list', () => {
  expect(withTool([], '*', true, ['*', ...offered])).toEqual([]);
  expect(withTool(null, 'delete_user', false, ['*', ...offered])).toEqual(['get_user', 'get_order']);
});
