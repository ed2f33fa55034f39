import { jest } from '@jest/globals';
import { StoreBacklog } from './store-backlog';

afterEach(() => void jest.useRealTimers());

function waitingFor(operation: 'claim' | 'commit', count: number) {
  const answers: (() => void)[] = [];
  const backlog = new StoreBacklog({ [operation]: () => new Promise<void>((answer) => answers.push(answer)) } as never);
  const asked = Array.from({ length: count }, () => backlog.store[operation]({ scope: { tenant: 'loud' } } as never));
  return { backlog, answerOne: () => (answers.shift()!(), asked.shift()) };
}

it.each([
  ['claim', 8],
  ['commit', 64],
] as const)('is long for the tenant that waits for a %s %i times', async (operation, count) => {
  jest.useFakeTimers();
  const { backlog, answerOne } = waitingFor(operation, count);
  expect([backlog.isLong('loud'), backlog.isLong('quiet')]).toEqual([true, false]);
  await answerOne();
  expect(backlog.isLong('loud')).toBe(false);
});

it('holds nobody back while the store answers nothing', async () => {
  jest.useFakeTimers();
  const { backlog, answerOne } = waitingFor('claim', 20);
  jest.advanceTimersByTime(2000);
  expect(backlog.isLong('loud')).toBe(false);
  await answerOne();
  expect(backlog.isLong('loud')).toBe(true);
});
