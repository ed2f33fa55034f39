import { readFileSync } from 'node:fs';
import { checkRule } from '.';

it('accepts every example condition in the docs', () => {
  const page = readFileSync(new URL('../../../docs/rules.md', import.meta.url), 'utf8');
  const examples = /```cel\n([^`]+)```/.exec(page)?.[1]?.split('\n\n') ?? [];
  expect(examples.length).toBeGreaterThan(5);
  expect(examples.filter((when) => checkRule(when) !== null)).toEqual([]);
});
