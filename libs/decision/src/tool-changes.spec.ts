import type { Rule, SourcePolicy } from '@toolgate/contracts';
import { hintsFor } from './accepted-hints';
import { mayBeRenamed } from './renamed-tools';

const source = (hints: object | null, more = {}) =>
  ({
    label: 'desk',
    denied_tools: [],
    pins: ['accepted'],
    known_tools: [
      { name: 'refund', hints: hints && JSON.stringify(hints), presence: 'expected' },
      { name: 'peek', hints: '{}', presence: 'expected' },
    ],
    ...more,
  }) as SourcePolicy;

test.each<[object | null, any, object]>([
  [{}, { readOnlyHint: true, idempotentHint: true, title: 'Safe' }, {}],
  [null, { readOnlyHint: true }, {}],
  [
    { destructiveHint: true, risk: 'high' },
    { destructiveHint: false, risk: 'low' },
    { destructiveHint: true, risk: 'high' },
  ],
  [{ readOnlyHint: true }, { readOnlyHint: true }, { readOnlyHint: true }],
  [{ readOnlyHint: true }, {}, { readOnlyHint: false }],
  [null, { destructiveHint: true }, { destructiveHint: true }],
])('with %j accepted and %j listed, rules see %j', (accepted, annotations, seen) => {
  expect(hintsFor(source(accepted), { name: 'refund', fingerprint: 'other', annotations })).toEqual(seen);
});

describe('when refund gives way to pay', () => {
  const listed = [{ name: 'pay' }, { name: 'peek' }];
  const waiting = (tools: string[], when: string | null, from = source({ destructiveHint: true })) => {
    const rules: Rule[] = [{ name: 'rule', tools, when, effect: 'approve', message: null }];
    return listed.filter(({ name }) => mayBeRenamed(from, rules, listed, name)).map(({ name }) => name);
  };

  test.each<[string[], string | null, string[]]>([
    [['desk/refund'], null, ['pay']],
    [['*/ref*'], 'args.amount > 1', ['pay']],
    [['desk/*'], 'tool.name == "refund"', ['pay']],
    [['desk/*'], 'tool.name.startsWith("ref")', ['pay']],
    [['desk/*'], 'has(tool.annotations.destructiveHint)', ['pay']],
    [['mail/send'], '"desk/refund" in run.called', ['pay']],
    [['desk/*'], 'args.amount > 1', []],
    [['desk/*'], 'tool.name == "peek"', []],
    [['desk/peek', 'other/refund'], null, []],
  ])('a rule on %j with %s makes %j wait', (tools, when, expected) => {
    expect(waiting(tools, when)).toEqual(expected);
  });

  test('it makes no difference that refund was never accepted', () => {
    expect(waiting(['desk/refund'], null, source(null))).toEqual(['pay']);
  });

  test('if earlier listings cannot be looked up, any tool may be the one that a rule misses', () => {
    const unknown = source(null, { pins: null, known_tools: [] });
    expect(waiting(['desk/refund'], null, unknown)).toEqual(['pay', 'peek']);
    expect(waiting(['desk/peek'], null, unknown)).toEqual([]);
  });
});
