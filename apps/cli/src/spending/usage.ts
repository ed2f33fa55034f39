import type { RunRound, TokenCounts, UsageGroup, UsageRow } from '@toolgate/contracts';
import { CommandError } from '../command-error';
import { printDownload } from '../inspect/download-audit';
import { connect, pathName, type RemoteOptions } from '../remote/connect';
import { table, type Columns } from '../terminal/layout';
import { printJson, printLines } from '../terminal/print';

const FILTERS = ['from', 'to', 'key', 'user', 'provider', 'model', 'limit'] as const;

export type UsageOptions = RemoteOptions & { groupBy: string; csv?: boolean } & Partial<
    Record<(typeof FILTERS)[number], string | number>
  >;

export const dollars = (usd: number | null): string | null =>
  usd === null ? null : `$${usd.toFixed(usd >= 1 ? 2 : 6)}`;

const TOKENS: Columns<TokenCounts> = {
  INPUT: (row) => row.input_tokens,
  CACHED: (row) => row.cache_read_tokens,
  OUTPUT: (row) => row.output_tokens,
  REASONING: (row) => row.reasoning_tokens,
};

const SUMS: Columns<UsageRow> = {
  REQUESTS: (row) => row.requests,
  ...TOKENS,
  COST: (row) => dollars(row.cost_usd),
  UNPRICED: (row) => row.unpriced_requests,
  ESTIMATED: (row) => row.estimated_requests,
};

const ROUNDS: Columns<RunRound> = {
  TIME: (round) => round.time,
  PROVIDER: (round) => `${round.provider}${round.fallback ? ' (fallback)' : ''}`,
  MODEL: (round) => round.model,
  ...TOKENS,
  COST: (round) => dollars(round.cost_usd),
  ESTIMATED: (round) => round.estimated,
};

export async function usage(run: string | undefined, options: UsageOptions): Promise<void> {
  const filters = FILTERS.flatMap((name): [string, string][] =>
    options[name] === undefined ? [] : [[name, String(options[name])]],
  );
  if (options.csv && options.json) throw new CommandError('Give --csv or --json, and not both.');
  if (run !== undefined && (options.csv || filters.length > 0))
    throw new CommandError("A run's id takes no filter, and no --csv.");
  const { admin, path } = await connect(options);
  async function print<Row>(route: string, columns: Columns<Row>): Promise<void> {
    const answer = await admin.send<{ data: Row[] }>('GET', route);
    if (options.json) return printJson(answer);
    if (answer.data.length === 0) return console.error('There is no such usage.');
    printLines(table(answer.data, columns));
  }
  if (run !== undefined) return print(`${path}/usage/runs/${pathName("A run's id", run)}`, ROUNDS);

  const route = `${path}/usage?${new URLSearchParams([['group_by', options.groupBy], ...filters]).toString()}`;
  if (options.csv) return printDownload(await admin.request('GET', `${route}&format=csv`));
  const groups = options.groupBy.split(',').map((group) => group.trim() as UsageGroup);
  const names: Columns<UsageRow> = Object.fromEntries(
    groups.map((group) => [group.toUpperCase(), (row: UsageRow) => row[group]]),
  );
  return print(route, { ...names, ...SUMS });
}
