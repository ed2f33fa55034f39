import { OutOfTime, paced, withinTime } from './index';

function spin(ms: number): void {
  for (const end = performance.now() + ms; performance.now() < end;);
}

describe('time limits', () => {
  it('stops a job that would never end', () => {
    let stopped = false;
    const endless = () => spin(Infinity);
    expect(() => withinTime(20, endless, () => (stopped = true))).toThrow(OutOfTime);
    expect(stopped).toBe(true);
  });

  it('lets the event loop turn between slow jobs', async () => {
    let turns = 0;
    const count = (): void => {
      turns++;
      timer = setImmediate(count);
    };
    let timer = setImmediate(count);
    const slow = () => {
      spin(15);
      return turns;
    };
    const seen = await Promise.all([paced(slow), paced(slow), paced(slow)]);
    clearImmediate(timer);
    expect(new Set(seen).size).toBe(3);
  });
});
