import { newDatedId } from './ids';

it('makes dated ids that look like any other, sort by their second, and differ within one', () => {
  const start = Date.UTC(2027, 0, 1);
  const ids = [0, 1, 61, 62, 3844, 3e9].map((seconds) => newDatedId('run', start + seconds * 1000));
  expect(ids.toSorted()).toEqual(ids);
  for (const id of ids) expect(id).toMatch(/^run_[0-9A-Za-z]{22}$/);

  const together = Array.from({ length: 1000 }, (_, ms) => newDatedId('run', start + ms));
  expect(new Set(together).size).toBe(1000);
  expect(new Set(together.map((id) => id.slice(0, 10))).size).toBe(1);
});
