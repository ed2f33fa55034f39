import { ruleListSchema } from '@toolgate/contracts';
import { parseArguments } from '@toolgate/exact-json';
import { argumentsRead, checkRule, matchRules, MemoryTotals } from '.';

const HOUR = 3_600_000;
const cap = (limit: object = {}, fields: object = {}) => ({
  name: 'cap',
  tools: ['desk/refund'],
  effect: 'deny',
  limit: { sum: 'args.amount', window_seconds: 3600, max: 500, ...limit },
  ...fields,
});

/** Gives a function that decides calls in turn, and counts those that are not denied. */
function under(...given: object[]) {
  const rules = ruleListSchema.parse(given);
  const totals = new MemoryTotals();
  return (text: string, time = 0) => {
    const verdict = matchRules(
      rules,
      { label: 'desk', tool: { name: 'refund', annotations: {} }, key: 'bot' },
      {
        args: parseArguments(text).value,
        user: null,
        call_source: '',
        metadata: {},
        run: { called: [], tainted: false },
        time,
        used: totals.usedAt(time),
      },
    );
    if (verdict.effect !== 'deny') totals.add(verdict.charges, time);
    return verdict;
  };
}

describe('a limit', () => {
  it.each([
    ['args.a * args.b', '{"a":0.1,"b":3}', '0.3'],
    ['args.a + args.b - 0.05', '{"a":0.1,"b":0.2}', '0.25'],
    ['args.a / 100', '{"a":1999}', '19.99'],
    ['args.a * 2', '{"a":100.000000000000001}', '200.000000000000002'],
    ['double(args.a)', '{"a":"100.000000000000001"}', '100.000000000000001'],
    ['math.abs(args.a)', '{"a":-100.000000000000001}', '100.000000000000001'],
    ['args.a', '{"a":9007199254740993}', '9007199254740993'],
    ['args.a', '{"a":1e-400}', '0.000000000000000001'],
    ['args.a', '{"a":-0.0}', '0'],
    ['size(args.a)', '{"a":[1,2]}', '2'],
    ['math.sum(args.a.map(x, x.price * x.count))', '{"a":[{"price":0.1,"count":3},{"price":0.2,"count":1}]}', '0.5'],
  ])('sums %s of %s as %s', (sum, args, amount) => {
    expect(under(cap({ sum }))(args).totals).toMatchObject([{ amount }]);
  });

  it.each(['-1', '-1e-30', '"5"', 'null', 'true', '[1]', '1e300'])('applies to the amount %s', (amount) => {
    const verdict = under(cap())(`{"amount":${amount}}`);
    expect(verdict).toMatchObject({ effect: 'deny', charges: [], message: expect.stringContaining('could not be') });
  });

  it('slides, and counts only what passes its condition', () => {
    const call = under(cap({}, { when: 'args.amount != 999' }));
    const effects = [
      call('{"amount":300}', 0),
      call('{"amount":999}', 1),
      call('{"amount":200}', HOUR / 2),
      call('{"amount":1}', HOUR - 1),
      call('{"amount":300}', HOUR),
    ].map(({ effect }) => effect);
    expect(effects).toEqual(['allow', 'allow', 'allow', 'deny', 'allow']);
  });

  it('has one total for each value, however it is spelt, and applies when there is no value', () => {
    const call = under(cap({ sum: 1, per: '[user, args.id]', max: 1 }));
    const effects = ['42', '43', '"42"', '4.2e1', '{"a":1,"b":2}', '{"b":2,"a":1}'].map(
      (id) => call(`{"id":${id}}`).effect,
    );
    expect(effects).toEqual(['allow', 'allow', 'deny', 'deny', 'allow', 'deny']);
    expect(call('{}').message).toContain('args.id is missing');
  });

  it('charges a held call whose condition fails', () => {
    const call = under(cap({}, { effect: 'approve', when: 'args.urgent', approvers: { group: 'finance' } }));
    expect(call('{"amount":5}')).toMatchObject({
      holding: [{ name: 'cap', approvers: { group: 'finance', count: 1 } }],
      charges: [{ amount: '5' }],
    });
  });

  it('is checked when it is saved', () => {
    expect(checkRule('user', 'sum')?.message).toContain('must be a number');
    expect(checkRule('now', 'per')).not.toBeNull();
    for (const limit of [{ window_seconds: 90 * 86_400 + 1 }, { window_seconds: 0 }, { max: -1 }, { window: 5 }]) {
      expect(ruleListSchema.safeParse([cap(limit)]).success).toBe(false);
    }
  });
});

it('lets a monitored rule change nothing, even when it uses up its steps', () => {
  const rule = { tools: ['*/*'], effect: 'deny' };
  const costly = { ...rule, name: 'costly', mode: 'monitor', when: 'args.list.all(a, args.list.all(b, a == b))' };
  const call = under(costly, { ...rule, name: 'cheap', when: 'size(args.list) == 0' });
  expect(call(JSON.stringify({ list: Array(2000).fill(1) }))).toMatchObject({ effect: 'allow', monitored: ['costly'] });
  expect(argumentsRead(ruleListSchema.parse([costly]), 'desk', 'refund')).toEqual([]);
});
