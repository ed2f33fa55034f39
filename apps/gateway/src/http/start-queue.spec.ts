import { jest } from '@jest/globals';
import { StartQueue } from './start-queue';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

function burst(count: number) {
  const thread = { idleMs: 1, backlogged: false };
  const queue = new StartQueue(
    (tenant) => thread.backlogged && tenant === 'loud',
    () => thread.idleMs,
  );
  const started: number[] = [];
  for (let n = 0; n < count; n++) queue.enter('loud', () => started.push(n));
  return { thread, queue, started };
}

it("starts another tenant's request ahead of a burst", () => {
  const { queue, started } = burst(600);
  queue.enter('quiet', () => started.push(-1));
  expect(started.indexOf(-1)).toBe(16);
});

it('starts a batch, in order, each time that the thread has been idle', () => {
  const { thread, started } = burst(40);
  jest.advanceTimersByTime(100);
  expect(started).toHaveLength(16);
  for (const expected of [32, 40]) {
    thread.idleMs++;
    jest.advanceTimersByTime(1);
    expect(started).toEqual([...Array(expected).keys()]);
  }
  expect(jest.getTimerCount()).toBe(0);
});

it('holds a tenant back on an idle thread for as long as it has a backlog', () => {
  const { thread, started } = burst(40);
  Object.assign(thread, { idleMs: 2, backlogged: true });
  jest.advanceTimersByTime(1000);
  expect(started).toHaveLength(16);
  Object.assign(thread, { idleMs: 3, backlogged: false });
  jest.advanceTimersByTime(1);
  expect(started).toHaveLength(32);
});

it('does not starve a tenant on a thread that is never idle', () => {
  const { started } = burst(40);
  jest.advanceTimersByTime(500);
  expect(started).toHaveLength(40);
});
