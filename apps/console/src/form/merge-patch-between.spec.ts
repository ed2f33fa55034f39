import { mergePatchBetween } from './merge-patch-between';

test('names only what changed, with null for what was removed', () => {
  const before = {
    id: 'key_1',
    tools: ['a/*'],
    context: { user: 'ada', metadata: { plan: 'team', constructor: 'x' } },
  };
  const after = { ...before, tools: null, context: { user: undefined, metadata: { plan: 'team', region: 'eu' } } };
  expect(mergePatchBetween(before, after)).toStrictEqual({
    tools: null,
    context: { user: null, metadata: { constructor: null, region: 'eu' } },
  });
});
