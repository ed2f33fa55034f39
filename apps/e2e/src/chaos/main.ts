import { Command, InvalidArgumentError } from 'commander';
import { runChaos, type ChaosOptions } from './run-chaos';

function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

const command = new Command('npm run chaos --')
  .description("Breaks a cluster under load, and then compares the MCP server's ledger with the audit log.")
  .option('--turns <n>', 'the least number of turns', wholeNumber, 10_000)
  .option('--seed <n>', 'decides the turns, the edits and the order of faults', wholeNumber, 1)
  .option('--passes <n>', 'how often each kind of fault happens; 2 reach every replica', wholeNumber, 2)
  .option('--clients <n>', 'turns under way at once', wholeNumber, 32)
  .option('--keys', 'give a third of the turns an Idempotency-Key');

// After a failure to recover, clients are still trying.
process.exit((await runChaos(command.parse().opts<ChaosOptions>())) ? 0 : 1);
