import type { Command } from 'commander';
import { positiveCount, remote } from '../remote/command-options';
import type { RemoteOptions } from '../remote/connect';
import type { UsageOptions } from './usage';

export function addSpendingCommands(program: Command): void {
  remote(program, 'usage')
    .description('sum up tokens and cost, or list the rounds of one run')
    .argument('[run]', "a run's id")
    .option('--group-by <groups>', 'day, key, user, provider or model, or several with commas', 'key')
    .option('--from <day>', 'from this day in UTC, such as 2026-01-31')
    .option('--to <day>', 'up to and with this day')
    .option('--key <name>', 'of this key')
    .option('--user <user>', 'of this user')
    .option('--provider <name>', 'at this provider')
    .option('--model <name>', 'of this model')
    .option('--limit <count>', 'only the first rows', positiveCount)
    .option('--csv', 'print CSV')
    .action(async (run: string | undefined, options: UsageOptions) => (await import('./usage')).usage(run, options));
  remote(program, 'budgets')
    .description('show what is spent of each budget, or who has spent most of one')
    .argument('[name]', "a budget's name")
    .action(async (name: string | undefined, options: RemoteOptions) =>
      (await import('./budgets')).budgets(name, options),
    );
}
