import { Command, Option } from 'commander';
import { checkBudget } from './check-budget';
import { checkLedger } from './check-ledger';

const checks = { ledger: checkLedger, budget: checkBudget };
const names = Object.keys(checks);

const command = new Command('npm run spending --')
  .description("Compares a cluster's usage and budgets with what its mock providers have answered.")
  .addOption(new Option('--checks <names...>').choices(names).default(names))
  .option('--requests <n>', 'for the ledger', Number, 10_000);
const options = command.parse().opts<{ checks: (keyof typeof checks)[]; requests: number }>();
if (!(options.requests > 0)) command.error('Numbers must be above 0.');

for (const name of options.checks) await checks[name](options);
process.exit();
