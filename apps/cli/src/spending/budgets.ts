import type { BudgetPolicy, BudgetSpending, Page } from '@toolgate/contracts';
import { MAX_PAGE } from '../inspect/print-list';
import { connect, pathName, type RemoteOptions } from '../remote/connect';
import { table, type Columns } from '../terminal/layout';
import { printJson, printLines } from '../terminal/print';
import { dollars } from './usage';

type Row = BudgetPolicy & Pick<BudgetSpending, 'resets_at'> & BudgetSpending['data'][number];

const NOTHING_SPENT = { key: null, user: null, tokens: 0, cost_usd: 0, percent: 0 };

const COLUMNS: Columns<Row> = {
  BUDGET: ({ name }) => name,
  PER: ({ per }) => per,
  WHO: ({ key, user }) => key ?? user,
  SPENT: ({ percent }) => `${percent}%`,
  TOKENS: ({ tokens, max_tokens }) => (max_tokens === null ? tokens : `${tokens} of ${max_tokens}`),
  COST: ({ cost_usd, max_usd }) => [cost_usd, ...(max_usd === null ? [] : [max_usd])].map(dollars).join(' of '),
  RESETS: ({ resets_at }) => resets_at,
};

/** Of one budget, all who have spent most. Otherwise the first of them for each budget. */
export async function budgets(name: string | undefined, options: RemoteOptions): Promise<void> {
  const { admin, path } = await connect(options);
  const chosen: BudgetPolicy[] = [];
  if (name !== undefined)
    chosen.push(await admin.send<BudgetPolicy>('GET', `${path}/budgets/${pathName("A budget's name", name)}`));
  for (let cursor = name === undefined ? '' : null; cursor !== null;) {
    const page: Page<BudgetPolicy> = await admin.send(
      'GET',
      `${path}/budgets?limit=${MAX_PAGE}&cursor=${encodeURIComponent(cursor)}`,
    );
    chosen.push(...page.data);
    cursor = page.next_cursor;
  }

  const rows: Row[] = [];
  for (const budget of chosen) {
    const { data, resets_at } = await admin.send<BudgetSpending>('GET', `${path}/budgets/${budget.name}/spending`);
    const spenders = data.length > 0 ? data.slice(0, name === undefined ? 1 : undefined) : [NOTHING_SPENT];
    rows.push(...spenders.map((spender) => ({ ...budget, resets_at, ...spender })));
  }
  if (options.json) return printJson({ data: rows });
  if (rows.length === 0) return console.error('There are no budgets.');
  printLines(table(rows, COLUMNS));
}
