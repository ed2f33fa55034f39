import type { Rule } from '@toolgate/contracts';
import { parseArguments } from '@toolgate/exact-json';
import { checkRule, matchRules, readsRun, type Facts } from '..';

const rule = (when: string): Rule => ({ name: 'r', tools: ['*/*'], when, effect: 'deny', message: null });

function verdict(when: string, args: string, facts: Partial<Facts> = {}) {
  return matchRules(
    [rule(when)],
    { label: 'desk', tool: { name: 'refund', annotations: { destructiveHint: true } }, key: 'bot' },
    {
      args: parseArguments(args).value,
      user: null,
      call_source: 'chat',
      metadata: JSON.parse('{"plan":"free","constructor":"c"}'),
      run: { called: ['web/fetch'], tainted: true },
      ...facts,
    },
  );
}

function answer(when: string, args: string, facts?: Partial<Facts>): boolean | 'fails' {
  expect(checkRule(when)).toBeNull();
  const { effect, message } = verdict(when, args, facts);
  return message?.includes('could not be evaluated') && effect === 'deny' ? 'fails' : effect === 'deny';
}

describe('a condition', () => {
  it.each(['4200', '4200.0', '4.2e3'])('reads %s as the same number', (amount) => {
    const holding = [
      'args.amount > 1000',
      'args.amount == 4200',
      'args.amount == 4200.0',
      'args.amount == 4200u',
      'args.amount * 2 > 10',
      '1 + args.amount == 4201',
      'args.amount / 1000 > 4',
      'args.amount % 100 == 0',
      'args.amount in [1, 4200]',
      'args.amount * 1.0 in [4200]',
      'args.amount in {4200: "x"}',
      '-args.amount < 0',
      'string(args.amount) == "4200"',
      'int(args.amount) == 4200',
      '[args.amount] == [4200]',
    ];
    for (const when of holding) {
      expect([when, answer(when, `{"amount":${amount}}`)]).toEqual([when, true]);
      expect([when, answer(`!(${when})`, `{"amount":${amount}}`)]).toEqual([when, false]);
    }
  });

  it.each<[string, string, boolean | 'fails']>([
    ['args.row == 9007199254740993', '{"row":9007199254740993}', true],
    ['args.row == 9007199254740993', '{"row":9007199254740992}', false],
    ['args.row > 9007199254740992', '{"row":9007199254740993}', true],
    ['args.row + 1 == 9007199254740994', '{"row":9007199254740993}', true],
    ['args.row in [9007199254740995]', '{"row":9007199254740996}', false],
    ['args.row == 9007199254740993', '{"row":9007199254740993.0}', 'fails'],
    ['args.row > 1000', '{"row":123456789012345678901234567890}', true],
    ['args.amount > 1000', '{"amount":"4200"}', 'fails'],
    ['args.amount == 4200', '{"amount":"4200"}', 'fails'],
    ['args.amount in [4200]', '{"amount":"4200"}', 'fails'],
    ['4200 in args.amounts', '{"amounts":[1,"4200"]}', 'fails'],
    ['args.amount in [1, "all"]', '{"amount":"some"}', false],
    ['args.force == true', '{"force":"true"}', 'fails'],
    ['args.to == "boss"', '{"to":["boss"]}', 'fails'],
    ['args.amount > 1000', '{"amount":null}', 'fails'],
    ['args.amount > 1000', '{}', 'fails'],
    ['double(args.amount) > 1000', '{"amount":"NaN"}', 'fails'],
    ['args.force', '{"force":0}', 'fails'],
    ['args.force', '{"force":false}', false],
    ['has(args.amount) && args.amount > 1000', '{}', false],
    ['args.amount > 1000 && has(args.amount)', '{}', false],
    ['has(args.a.b)', '{"a":{"b":null}}', true],
    ['has(args.a.b)', '{"a":null}', false],
    ['args.note == null', '{"note":"x"}', false],
    ['user == null && user != "ann" && !(user in ["ann"])', '{}', true],
    ['user.startsWith("a")', '{}', 'fails'],
    ['args.amount > 1000', '{"constructor":{"name":"x"},"amount":5}', false],
    ['args.__proto__.constructor == 1 && size(args) == 1', '{"__proto__":{"constructor":1}}', true],
    ['has(args.toString) || "constructor" in args || has(args.amount)', '{"__proto__":{"amount":1}}', false],
    ['metadata.constructor == "c" && metadata["plan"] == "free"', '{}', true],
    ['tool.source == "desk" && tool.name == "refund" && tool.annotations.destructiveHint', '{}', true],
    ['key.name == "bot" && call_source == "chat" && run.tainted && "web/fetch" in run.called', '{}', true],
    ['args.to.matches("(?i)@EXAMPLE\\\\.com$")', '{"to":"a@example.com"}', true],
    ['matches(args.to, "@example.com$")', '{"to":"a@example.com\\nb@evil.test"}', false],
    ['args.to.matches("^(a+)+$")', `{"to":"${'a'.repeat(60)}!"}`, false],
    ['args.l.all(x, args.l.exists(y, y.n >= x.n))', '{"l":[{"n":1},{"n":2}]}', true],
    ['args.l.exists(x, x.n > 1)', '{"l":[{},{"n":2}]}', true],
    ['args.l.exists(x, x.n > 1)', '{"l":[{},{"n":1}]}', 'fails'],
    ['args.l.filter(x, x > 1).map(x, x * 2) == [4] && args.l.exists_one(x, x == 1)', '{"l":[1,2]}', true],
    ['args.l.map(x, x > 1, x + 1)[0] == 3 && args.l[args.i] == 2', '{"l":[1,2],"i":1}', true],
    ['args.exists(name, name.startsWith("x"))', '{"xy":1}', true],
    ['cel.bind(n, args.a + args.b, n > 2 ? n == 3 : false)', '{"a":1,"b":2}', true],
    ['type(args.a) == string && type(args.b) == map', '{"a":"","b":{"constructor":1}}', true],
    ['args.to.split("@")[1].lowerAscii() == "x.test"', '{"to":"a@X.test"}', true],
    ['timestamp(args.at) + duration("1h") == timestamp("2030-01-01T01:00:00Z")', '{"at":"2030-01-01T00:00:00Z"}', true],
  ])('%s on %s: %s', (when, args, expected) => {
    expect(answer(when, args)).toBe(expected);
  });

  it('sees the user when there is one', () => {
    expect(answer('user != null && user.endsWith("@x.test")', '{}', { user: 'ann@x.test' })).toBe(true);
  });

  it('says why it had no answer, without quoting a value', () => {
    expect(verdict('args.a.b > 1', '{"a":{}}').message).toContain('args.a.b is missing');
    expect(verdict('bool(args.a)', '{"a":"private"}').message).not.toContain('private');
  });

  const large = JSON.stringify({ l: Array.from({ length: 20_000 }, (_, n) => n), s: 'a'.repeat(500_000) });

  it.each([
    'args.l.exists(a, args.l.exists(b, args.l.exists(c, a + b + c < 0)))',
    'args.l.exists(a, args.l.exists(b, b.missing)) && false',
    'args.l.exists(a, -1 in args.l)',
    'args.l.exists(a, args.s.contains("b"))',
    'args.l.exists(a, args.s.matches("[bc]"))',
    'args.l.map(a, args.s).join() == ""',
    'args.l.exists(a, args.l != args.l)',
  ])('counts as matched past the bound on cost: %s', (when) => {
    expect(verdict(when, large)).toMatchObject({ effect: 'deny', message: expect.stringContaining('too large') });
  });

  it('has room for one pass over large arguments', () => {
    expect(answer('args.l.exists(a, a > size(args.l)) || args.s.matches("(?i)password")', large)).toBe(false);
  });

  it('counts as matched when it does not compile', () => {
    expect(verdict('args.amount >', '{}').effect).toBe('deny');
  });
});

describe('checkRule', () => {
  it.each<[string, RegExp, number]>([
    ['args.amount > ', /Unexpected/, 14],
    ['true && arg.amount > 1', /Unknown variable: arg/, 8],
    ['true && run.taint', /taint/, 12],
    ['1 + 1', /true or false/, 0],
    ['user', /true or false/, 0],
    ['', /Unexpected/, 0],
    ['metadata.level > 3', /overload/, 0],
    ['args.a.nothing()', /nothing/, 0],
    ['args.a.matches("(?=x)")', /RE2/, 15],
    ['args.a.matches(args.b)', /written out/, 20],
    [`${'('.repeat(2000)}true${')'.repeat(2000)}`, /maxDepth/, expect.any(Number)],
    [`true${' '.repeat(10_000)}`, /longer/, 0],
  ])('refuses %#', (when, message, position) => {
    expect(checkRule(when)).toEqual({ message: expect.stringMatching(message), position });
  });

  it('takes line breaks and comments', () => {
    expect(checkRule('// large refunds\r\nargs.amount > 1000\r\n')).toBeNull();
  });
});

describe('readsRun', () => {
  it.each([
    ['run.tainted', true],
    ['args.l.exists(x, x in run.called)', true],
    ['args.run == "run"', false],
    ['args.l.exists(run, run > 1)', false],
  ])('%s: %s', (when, expected) => {
    expect(readsRun([rule('true'), rule(when)])).toBe(expected);
  });
});
