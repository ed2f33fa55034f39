// eslint-disable-next-line @nx/enforce-module-boundaries -- The console's rules are tried on the real evaluator.
import { checkRule, matchRules } from '@toolgate/decision';
import { readyRule } from './ready-rules';

const tools = ['desk/*'];

function effectOf(rule: any, { annotations = {}, args = {}, tainted = true }: any) {
  const trusted = (value: any) => value === 'ada';
  const facts = { args, user: 'u', call_source: '', metadata: {}, run: { called: [], tainted }, time: 0, trusted };
  return matchRules([rule], { label: 'desk', tool: { name: 'send', annotations }, key: 'app' }, facts).effect;
}

it('holds all but read-only tools, under a name that is free', () => {
  const rule = readyRule('hold-writes', { tools }, ['hold-writes']);
  expect(rule.name).toBe('hold-writes-2');
  const hints = [{}, { readOnlyHint: false }, { readOnlyHint: true }];
  expect(hints.map((annotations) => effectOf(rule, { annotations }))).toEqual(['hold', 'hold', 'allow']);
});

it('caps an amount, or the number of calls', () => {
  const blanks = { tools, max: 5, amount: ' args.net-total ', per: 'argument', perArgument: 'customer.id' } as const;
  const rule = readyRule('daily-cap', blanks, []);
  const effects = [5, 6].map((total) => effectOf(rule, { args: { 'net-total': total, customer: { id: 1 } } }));
  expect(effects).toEqual(['allow', 'hold']);
  expect(readyRule('daily-cap', { tools, max: 5 }, []).limit).toMatchObject({ sum: '1', per: null });
});

it('holds an unknown destination, whatever its argument is called', () => {
  const rule = readyRule('unknown-destination', { tools, destinations: ['to, in', 'a") || ("b', 'reply-to.mail'] }, []);
  expect(checkRule(rule.when!)).toBeNull();
  for (const args of [{ to: 'eve' }, { to: 'ada', in: 'eve' }, { 'reply-to': { mail: 'eve' } }]) {
    expect([effectOf(rule, { args }), effectOf(rule, { args, tainted: false })]).toEqual(['hold', 'allow']);
  }
  expect(effectOf(rule, { args: { to: 'ada', in: null } })).toBe('allow');
});
