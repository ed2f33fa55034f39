import { deepEqual } from 'node:assert';
import type { Tenant } from '../../harness';
import { RARE, timeOf, valuesOf } from './made-up-calls';
import { median, type Stage } from './stage';

const PAGE = 100;
const TRIES = 3;

type Filter = Record<string, string>;

function filtersFor(count: number): [string, Filter][] {
  const common = { ...valuesOf(0), decision: 'allowed', argument: 'EUR' };
  const rare = { ...valuesOf(RARE), argument: `order-${RARE}` };
  const absent: Filter = { decision: 'expired', outcome: 'unknown' };
  const middle = timeOf(count >> 1);
  return [
    ['none', {}],
    ...(Object.keys(common) as (keyof typeof common)[]).flatMap((name): [string, Filter][] => [
      [`${name}, common`, { [name]: common[name]! }],
      [`${name}, rare`, { [name]: rare[name]! }],
      [`${name}, absent`, { [name]: absent[name] ?? 'nothing' }],
    ]),
    ['outcome, one in 250', { outcome: 'tool_error' }],
    ['from, common', { from: middle }],
    ['from, absent', { from: timeOf(count) }],
    ['to, common', { to: middle }],
    ['to, rare', { to: timeOf(RARE) }],
    ['a common value in an old period', { tool: 'tool_1', from: timeOf(0), to: timeOf(count >> 4) }],
    ['a common value and a rare one', { decision: 'allowed', argument: 'order-1' }],
    ['two common values that never meet', { key: 'key-1', tool: 'tool_2' }],
  ];
}

/** The newest page of matches, worked out without the log. */
function expectedPage(count: number, { from, to, ...wanted }: Filter): string[] {
  const entries = Object.entries(wanted) as [keyof ReturnType<typeof valuesOf>, string][];
  const indexOf = (time: string) => (Date.parse(time) - Date.parse(timeOf(0))) / 1000;
  const oldest = from ? indexOf(from) : 0;
  const page: string[] = [];
  for (let index = to ? indexOf(to) : count - 1; index >= oldest && page.length < PAGE; index--) {
    const values = valuesOf(index);
    if (entries.every(([name, value]) => [values[name]].flat().includes(value))) page.push(timeOf(index));
  }
  return page;
}

/** Times a page of 100 for each filter, and checks what is on it. */
export async function pageFilters({ toolgate, report }: Stage, tenant: Tenant, count: number): Promise<void> {
  for (const [name, filter] of filtersFor(count)) {
    const expected = expectedPage(count, filter);
    const query = new URLSearchParams({ ...filter, limit: String(PAGE) });
    const times: number[] = [];
    while (times.length < TRIES) {
      const start = performance.now();
      const { data } = await toolgate.admin.get(`${tenant.path}/calls?${query}`);
      times.push(performance.now() - start);
      deepEqual(
        data.map(({ time }: { time: string }) => time),
        expected,
      );
    }
    report(`page by ${name} (first try ${times[0]!.toFixed(0)} ms)`, median(times), 'ms', 100);
  }
}
