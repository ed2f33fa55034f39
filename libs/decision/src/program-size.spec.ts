import { jest } from '@jest/globals';
import type { Rule } from '@toolgate/contracts';
import fc from 'fast-check';
import { RE2JS } from 're2js';
import { checkRule, patternSize, readsRun, redactPatternProblem, redactSizeProblem, rulesSizeProblem } from '.';

const rule = (when: string): Rule => ({ name: 'r', tools: ['*/*'], when, effect: 'deny', message: null });
const many = <T>(count: number, make: (index: number) => T): T[] => Array.from({ length: count }, (_, n) => make(n));
const large = (n: number) => `a{999}b{999}c{990}${n}`;

const compile = jest.spyOn(RE2JS, 'compile');
beforeEach(() => compile.mockClear());

describe('patternSize', () => {
  it.each([
    ['abc', 3],
    ['a{999}b{1,10}', 1009],
    ['((ab){10}c){10}', 320],
    ['[a{9}(]{5}\\{9}', 8],
    ['\\p{Greek}{3}', 103],
    ['(?i)[a-\\x{3e80}]', 505],
  ])('of %s is %d', (pattern, size) => expect(patternSize(pattern)).toBe(size));

  it('is never far below the size of the compiled program', () => {
    const pieces = String.raw`a bc . ( (?: ) ) | * ? {20} {0,20} {20,} {0} [ ] [^]] [[:alpha:]] \Q \E \\ \) (?i)`;
    const patterns = fc.array(fc.constantFrom(...pieces.split(' ')), { maxLength: 12, size: 'max' });
    for (const pattern of fc.sample(patterns, { seed: 1, numRuns: 3000 }).map((each) => each.join(''))) {
      let instructions: number;
      try {
        instructions = RE2JS.compile(pattern).programSize();
      } catch {
        continue;
      }
      expect([pattern, instructions <= 4 * patternSize(pattern) + 4]).toEqual([pattern, true]);
    }
  });
});

describe("a tenant's patterns", () => {
  it('are refused past a total size, with nothing compiled', () => {
    expect(rulesSizeProblem(many(700, (n) => rule(`args.a.matches("${large(n)}")`)))).toEqual({
      index: 83,
      message: expect.stringContaining('more than 250000 in all'),
    });
    const nested = `args.l.exists(x, [matches(x, "(?:${'ab'.repeat(400)}){1000}")][0])`;
    expect(rulesSizeProblem([rule('1 +'), rule(nested)])?.index).toBe(1);
    expect(redactSizeProblem(many(100, large))).toContain('more than 250000 in all');
    expect(redactPatternProblem(`(?:${'ab'.repeat(400)}){1000}`)).toContain('too complex');
    expect(compile).not.toHaveBeenCalled();
  });

  it('have room for a thousand ordinary rules, and for one list on many sources', () => {
    const when = (n: number) => `!args.to.matches("(?i)^[a-z0-9._-]{1,64}@team${n}\\\\.example\\\\.com$")`;
    expect(rulesSizeProblem(many(1000, (n) => rule(when(n))))).toBeNull();
    expect(redactSizeProblem(many(1000, () => large(0)))).toBeNull();
  });

  it('are compiled once for each text', () => {
    expect(checkRule('args.a.matches("once{9}")')).toBeNull();
    readsRun([rule('args.a.matches("once{9}")'), rule('args.b.matches("once{9}")')]);
    expect(redactPatternProblem('once{9}')).toBeNull();
    expect(compile).toHaveBeenCalledTimes(1);
  });
});

it("a tenant's conditions are refused past a total length", () => {
  expect(rulesSizeProblem(many(101, () => rule('true'.padEnd(10_000))))?.index).toBe(100);
});
