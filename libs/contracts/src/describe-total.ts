import type { LimitTotal } from './rule';

const UNITS = [
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
  ['second', 1],
] as const;

/** Such as "90 minutes", in the largest unit that divides it. */
export function describeWindow(seconds: number): string {
  const [unit, size] = UNITS.find(([, each]) => seconds % each === 0) ?? ['second', 1];
  return `${seconds / size} ${unit}${seconds === size ? '' : 's'}`;
}

/** For an approver: "daily-cap: 450 so far + 100 = 550, over the limit of 500 in 1 day for each args.customer". */
export function describeTotal(limit: LimitTotal): string {
  const { rule, used, amount, total, exceeded, max, window_seconds, per, monitored } = limit;
  const sum = `${used} so far + ${amount} = ${total}, ${exceeded ? 'over' : 'within'} the limit of ${max}`;
  return `${rule}${monitored ? ' (monitored)' : ''}: ${sum} in ${describeWindow(window_seconds)}${per ? ` for each ${per}` : ''}`;
}
