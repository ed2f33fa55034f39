import type { Rule } from '@toolgate/contracts';
import { ruleChecks, runChecks } from './checks';
import { KnownSources } from './known-sources';

const rule = (name: string, tools: string[]): Rule => ({ name, tools, when: null, effect: 'deny', message: null });

test('the check stops at its limit and says so, having taken new names first', () => {
  const tools = Array.from({ length: 5000 }, (_, index) => ({ name: `tool${index}`, inputSchema: {} }));
  const known = new KnownSources(['desk'], new Map([['desk', tools]]));
  const old = rule('old', Array(1000).fill('desk/to*'));
  expect(runChecks(ruleChecks([old, rule('new', ['desk/Tool1'])], [old]), known)).toMatchObject([
    { misspelt: false, text: expect.stringMatching(/stopped at its limit, and left \d+ names unchecked/) },
    { misspelt: true, param: 'rules[1].tools[0]' },
  ]);
});
