import { isSame, mergeDrafts, partsUnlike } from './compare-drafts';

const rule = (name: string, when: string | null = null) => ({ name, when, tools: ['a/*'] });

test('a cleared field is the same as an absent one, but an empty list is not', () => {
  expect(isSame({ when: null }, {})).toBe(true);
  expect(isSame({ tools: [] }, { tools: null })).toBe(false);
});

test("keeps both sides' changes, and mine where they meet", () => {
  const base = { url: 'a', pin: false, headers: { x: '***', y: '***' }, tools: ['a', 'b', 'c'] };
  const mine = { url: 'mine', pin: false, headers: { x: 'new' }, tools: ['a', 'c', 'd'] };
  const theirs = { url: 'theirs', pin: true, headers: { ...base.headers, z: '***' }, tools: ['a', 'b', 'e'] };
  const { value, clashes } = mergeDrafts<object>(base, mine, theirs);
  expect(clashes).toEqual(['url']);
  expect(value).toStrictEqual({
    url: 'mine',
    pin: true,
    headers: { x: 'new', z: '***' },
    tools: ['a', 'e', 'd'],
  });
});

test('merges rules by name, and drops none that I edited or added', () => {
  const base = [rule('both'), rule('they removed'), rule('I edited')];
  const mine = [rule('both', 'mine'), rule('they removed'), rule('I edited', 'x'), rule('', '1'), rule('', '2')];
  const theirs = [{ ...rule('both'), tools: ['b/*'] }, rule('new')];
  expect(mergeDrafts(base, mine, theirs)).toEqual({
    value: [{ ...theirs[0], when: 'mine' }, rule('new'), ...mine.slice(2)],
    clashes: ['"I edited"'],
  });
  expect(partsUnlike({ rules: mine }, { rules: base })).toEqual({ rules: [mine[0], ...mine.slice(2)] });
});

test('does not join two narrowings of one pattern', () => {
  const [base, mine, theirs] = [['get_*'], ['get_a'], ['get_b']].map((allowed_tools) => ({ allowed_tools }));
  expect(mergeDrafts(base, mine, theirs)).toEqual({ value: mine, clashes: ['allowed tools'] });
});
