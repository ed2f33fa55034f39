import type { KeyPolicy, Rule, SourcePolicy } from '@toolgate/contracts';
import fc from 'fast-check';
import { decide, keyReaches, matchesPattern, redactPatternProblem, visibility, type Subject } from '.';

const facts = { args: { n: 5 }, user: null, call_source: 'chat', metadata: {}, run: { called: [], tainted: false } };

const rule = (name: string, effect: Rule['effect'], tools: string, when: string | null = null): Rule => ({
  name,
  effect,
  tools: [tools],
  when,
  message: null,
});

interface Case {
  name?: string;
  source?: Partial<SourcePolicy> | null;
  keyTools?: string[] | null;
  requested?: string[] | null;
  rules?: Rule[];
}

function subject({ name = 'refund', source = {}, keyTools = null, requested = null }: Case): Subject {
  const registered = {
    label: 'desk',
    allowed_tools: null,
    denied_tools: [],
    pin: false,
    pins: [],
    known_tools: [],
    ...source,
  };
  return {
    key: { name: 'bot', tools: keyTools } as KeyPolicy,
    source: source && (registered as SourcePolicy),
    label: 'desk',
    tool: { name, fingerprint: 'f1', annotations: {} },
    listed: [{ name }],
    requested,
  };
}

const verdict = (given: Case) => decide({ rules: given.rules ?? [] }, subject(given), facts);
const shown = (given: Case) => visibility({ rules: given.rules ?? [] }, subject(given)).visible;

describe('visibility', () => {
  it.each<[Case, string | null]>([
    [{}, null],
    [{ source: null }, null],
    [{ source: { allowed_tools: ['re*'] }, keyTools: ['d*/*d'], requested: ['refund'] }, null],
    [{ source: { allowed_tools: [] } }, 'not_allowed'],
    [{ source: { allowed_tools: ['peek'] }, requested: ['refund'] }, 'not_allowed'],
    [{ source: { allowed_tools: ['refund'], denied_tools: ['ref*'] } }, 'denied_tool'],
    [{ requested: [] }, 'not_requested'],
    [{ requested: ['*'] }, 'not_requested'],
    [{ keyTools: [] }, 'key_scope'],
    [{ keyTools: ['desk/*'], source: null }, 'key_scope'],
    [{ keyTools: ['*/read'], name: 'purge/read' }, 'key_scope'],
    [{ keyTools: ['desk/read'], name: 'read\n' }, 'key_scope'],
    [{ source: { pin: true, pins: null } }, 'unpinned'],
    [{ source: { pin: true, pins: ['f0'] } }, 'unpinned'],
    [{ source: { pin: true, pins: ['f1'] } }, null],
    [{ rules: [rule('r', 'deny', 'desk/*')], name: 'a/b\nc' }, 'rule'],
    [{ rules: [rule('r', 'deny', '*/*')], source: null }, 'rule'],
    [{ rules: [rule('r', 'deny', 'pay/*')], source: { label: 'pay' } }, 'rule'],
    [{ rules: [rule('r', 'deny', 'other/*')] }, null],
  ])('%j: %s', (given, reason) => {
    expect(shown(given)).toBe(reason === null);
    expect(verdict(given)).toMatchObject({ effect: reason ? 'deny' : 'allow', reason });
  });

  it('refuses every tool that it hides, and lets no request widen policy', () => {
    const names = ['a', 'b', 'a/b'];
    const patterns = fc.subarray([...names, '*', 'a*']);
    const toolPattern = fc.constantFrom('desk/a', 'desk/*', '*/b', 'web/*');
    const effect = fc.constantFrom<Rule['effect']>('deny', 'approve');
    const when = fc.constantFrom(null, 'args.n > 1', 'args.n > 9', 'args.missing');
    const cases = fc.record({
      name: fc.constantFrom(...names),
      source: fc.option(fc.record({ allowed_tools: fc.option(patterns), denied_tools: fc.subarray(names) })),
      keyTools: fc.option(fc.array(toolPattern), { freq: 2 }),
      requested: fc.option(patterns),
      rules: fc.array(
        fc.tuple(effect, toolPattern, when).map((parts) => rule('r', ...parts)),
        { maxLength: 3 },
      ),
    });
    fc.assert(
      fc.property(cases, (given) => {
        const { effect } = verdict(given);
        if (!shown(given)) expect(effect).toBe('deny');
        if (effect !== 'deny') expect(verdict({ ...given, requested: null }).effect).toBe(effect);
        expect(verdict({ ...given, rules: given.rules.toReversed() }).effect).toBe(effect);
      }),
      { seed: 3, numRuns: 1000 },
    );
  });
});

describe('rules', () => {
  const hold = { ...rule('big', 'approve', 'desk/refund', 'args.n > 1'), message: 'Needs a lead.' };

  it('holds a call, and keeps its tool visible', () => {
    expect(verdict({ rules: [hold] })).toMatchObject({
      effect: 'hold',
      reason: 'rule',
      rule: 'big',
      message: hold.message,
    });
    expect(shown({ rules: [hold, rule('no', 'deny', '*/*', 'true')] })).toBe(true);
  });

  it('lets deny beat approve', () => {
    const rules = [hold, rule('no', 'deny', '*/*', 'args.n == 5')];
    expect(verdict({ rules })).toMatchObject({ effect: 'deny', rule: 'no' });
  });

  it('holds a call when an approve rule fails to evaluate', () => {
    expect(verdict({ rules: [rule('r', 'approve', '*/*', 'args.missing > 1')] }).effect).toBe('hold');
  });
});

describe('patterns', () => {
  it('agrees with a regular expression', () => {
    const text = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
    fc.assert(
      fc.property(text('a', '.', '*'), text('a', '.', '\n'), (pattern, name) => {
        const regex = new RegExp(`^${pattern.replaceAll('.', '\\.').replaceAll('*', '.*')}$`, 's');
        return matchesPattern(pattern, name) === regex.test(name);
      }),
      { seed: 1, numRuns: 3000 },
    );
  });

  it('does not backtrack', () => {
    expect(matchesPattern(`${'*a'.repeat(50)}*b`, 'a'.repeat(100_000))).toBe(false);
  });

  it('tells which sources a key reaches', () => {
    const reached = [null, [], ['desk/x'], ['d*/x'], ['web/desk']].map((tools) => keyReaches({ tools }, 'desk'));
    expect(reached).toEqual([true, false, true, true, false]);
  });

  it('checks redact patterns', () => {
    expect(redactPatternProblem('\\b\\d{3}-\\d\\d\\b')).toBeNull();
    expect(redactPatternProblem('(a)\\1')).toContain('RE2');
    expect(redactPatternProblem('\\d*')).toContain('empty');
  });
});
