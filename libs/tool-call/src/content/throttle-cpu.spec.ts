import { throttleCpu } from './throttle-cpu';

function spin(ms: number): void {
  for (const end = performance.now() + ms; performance.now() < end;);
}

it.each([
  ['a few long jobs', 3, 100],
  ['many short ones', 100, 2],
])("makes %s wait in order, and lets another tenant's pass", async (tenant, count, ms) => {
  const order: unknown[] = [];
  const numbers = Array.from({ length: count }, (_, number) => number);
  const flood = numbers.map(async (number) => throttleCpu(tenant, () => order.push(number) && spin(ms)));
  expect(throttleCpu('quiet', () => order.length)).toBeLessThan(count);
  await Promise.all(flood);
  expect(order).toEqual(numbers);
});

it('goes on after a job that throws while others wait', async () => {
  void throttleCpu('failing', () => spin(300));
  const jobs = [() => JSON.parse('{'), () => 'next'].map(async (job) => throttleCpu('failing', job));
  expect(await Promise.allSettled(jobs)).toMatchObject([{ status: 'rejected' }, { value: 'next' }]);
});
