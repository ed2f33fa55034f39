import { OutOfTime, withinTime } from '.';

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
});
