import { readFileSync } from 'node:fs';
import type { JsonObject } from '@toolgate/exact-json';
import { checkRule, matchRules, type Facts } from './index';

type Call = Partial<Facts> & { annotations?: JsonObject };

const page = readFileSync(new URL('../../../docs/rules.md', import.meta.url), 'utf8');
/** Each example condition, by the comment on its first line. */
const examples = new Map(
  (/```cel\n([^`]+)```/.exec(page)?.[1]?.split('\n\n') ?? []).map((when) => [/^\/\/ (.*)/.exec(when)?.[1], when]),
);

const after = (...called: string[]): Call => ({ run: { called, tainted: false } });

/** `unevaluable` calls are those that the rule matches only because its condition has no answer. */
const CASES: Record<string, { matches: Call[]; passes: Call[]; unevaluable?: Call[] }> = {
  'An optional argument': {
    matches: [{ args: { amount: 1000.5 } }],
    passes: [{ args: { amount: 1000 } }, { args: {} }],
    unevaluable: [{ args: { amount: '5' } }],
  },
  'A currency outside a list': {
    matches: [{ args: { currency: 'GBP' } }, { args: { currency: 'eur' } }],
    passes: [{ args: { currency: 'EUR' } }, { args: { currency: 'USD' } }],
  },
  'Any recipient outside the company': {
    matches: [
      { args: { to: ['ada@example.com', 'eve@example.org'] } },
      { args: { to: ['eve@example.com.example.org'] } },
      { args: { to: ['eve@example.org, ada@example.com'] } },
      { args: { to: ['eve@example-com'] } },
    ],
    passes: [{ args: { to: ['ada@example.com', 'Bob@EXAMPLE.com'] } }, { args: { to: [] } }],
  },
  'Any large order line': {
    matches: [
      {
        args: {
          lines: [
            { price: 1, count: 1 },
            { price: 100.5, count: 5 },
          ],
        },
      },
    ],
    passes: [
      {
        args: {
          lines: [
            { price: 400, count: 1 },
            { price: 100, count: 5 },
          ],
        },
      },
    ],
  },
  'No known user': {
    matches: [{ user: null }, { user: 'eve@example.org' }],
    passes: [{ user: 'ada@example.com' }],
  },
  'Anyone outside a group, which includes every user who is not verified': {
    matches: [{ user: 'ada' }, { identity: { groups: ['sales', 'Finance'], claims: {} } }],
    passes: [{ identity: { groups: ['sales', 'finance'], claims: {} } }],
    unevaluable: [{ identity: { groups: null, claims: {} } }],
  },
  "A claim of the user's token": {
    matches: [{ user: 'ada' }, { identity: { groups: [], claims: { level: 2 } } }],
    passes: [{ identity: { groups: [], claims: { level: 3 } } }],
    unevaluable: [{ identity: { groups: [], claims: {} } }, { identity: { groups: [], claims: { level: '3' } } }],
  },
  'Metadata holds strings': {
    matches: [{ metadata: { level: '2' } }],
    passes: [{ metadata: { level: '3' } }, { metadata: { level: '10' } }],
    unevaluable: [{ metadata: { level: 'high' } }, { metadata: {} }],
  },
  'Anything not declared read-only, since a missing hint counts as matched': {
    matches: [{ annotations: { readOnlyHint: false } }],
    passes: [{ annotations: { readOnlyHint: true } }],
    unevaluable: [{ annotations: {} }],
  },
  'After reading untrusted content': {
    matches: [{ run: { called: [], tainted: true } }],
    passes: [after()],
  },
  'A refund with no lookup before it': {
    matches: [after(), after('crm/lookup_customer_by_email')],
    passes: [after('desk/lookup_customer_by_email', 'desk/list_payments')],
  },
  'Outside office hours in Paris, where Sunday is day 0': {
    matches: ['2026-07-04T10:00Z', '2026-07-06T06:59Z', '2026-07-06T16:00Z'].map((at) => ({ time: Date.parse(at) })),
    passes: ['2026-07-06T07:00Z', '2026-01-05T16:59Z'].map((at) => ({ time: Date.parse(at) })),
  },
  'A scope outside a list': {
    matches: [{ args: { scopes: ['read', 'write'] } }],
    passes: [{ args: { scopes: ['read'] } }, { args: { scopes: [] } }],
    unevaluable: [{ args: { scopes: 'read' } }],
  },
  'A large order in all': {
    matches: [{ args: { lines: [{ price: 499.99 }, { price: 0.02 }] } }],
    passes: [{ args: { lines: [{ price: 499.7 }, { price: 0.1 }, { price: 0.1 }, { price: 0.1 }] } }],
  },
};

function judge(when: string, { annotations = {}, ...facts }: Call): 'matches' | 'passes' | 'unevaluable' {
  const { effect, message } = matchRules(
    [{ name: 'example', tools: ['*/*'], when, effect: 'deny', message: null }],
    { label: 'desk', tool: { name: 'issue_refund', annotations }, key: 'bot' },
    { args: {}, user: null, call_source: '', metadata: {}, run: { called: [], tainted: false }, ...facts },
  );
  if (effect === 'allow') return 'passes';
  return message?.includes('could not be evaluated') ? 'unevaluable' : 'matches';
}

it('has cases for every example condition in the docs', () => {
  expect([...examples.keys()]).toEqual(Object.keys(CASES));
});

it.each(Object.entries(CASES))('the example "%s" can be saved, and does what it says', (title, cases) => {
  const when = examples.get(title) as string;
  expect(checkRule(when)).toBeNull();
  for (const [expected, calls] of Object.entries(cases)) {
    for (const call of calls) expect([call, judge(when, call)]).toEqual([call, expected]);
  }
});
