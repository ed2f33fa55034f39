import type { BudgetPolicy } from '@toolgate/contracts';

/** Days in UTC, as `2026-01-31`. `end` is the first day of the next period. */
export interface BudgetPeriod {
  start: string;
  end: string;
}

export const today = (): string => new Date().toISOString().slice(0, 10);

export function periodOf({ period }: Pick<BudgetPolicy, 'period'>, day: string): BudgetPeriod {
  const start = period === 'day' ? day : `${day.slice(0, 8)}01`;
  const end = new Date(start);
  if (period === 'day') end.setUTCDate(end.getUTCDate() + 1);
  else end.setUTCMonth(end.getUTCMonth() + 1);
  return { start, end: end.toISOString().slice(0, 10) };
}

export const midnightOf = (day: string): string => `${day}T00:00:00Z`;
