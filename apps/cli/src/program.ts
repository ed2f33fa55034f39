import { createRequire } from 'node:module';
import { Command } from 'commander';
import { USAGE } from './command-error';
import type { VerifyOptions } from './commands/verify-audit';
import { addAuditDownloads, addRemoteCommands } from './remote/add-commands';
import type { TestOptions } from './rule-tests/test-file';
import { serve } from './server/serve';

/** Each action imports its own code, so that `--help` is quick and a gateway never loads the database client. */
export function createProgram(): Command {
  const manifest = createRequire(import.meta.url)('toolgate/package.json') as { version: string; description: string };
  const program = new Command('toolgate')
    .description(manifest.description)
    .version(manifest.version)
    .showHelpAfterError('Add --help for usage.')
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : USAGE))
    .addHelpText('after', '\nSettings are environment variables. Exit codes: 0 done, 1 failed, 2 bad usage.');

  program
    .command('start')
    .description('run both planes in one process: embedded, or on DATABASE_URL and REDIS_URL')
    .action(async () => serve((await import('./commands/start')).start));
  program
    .command('gateway')
    .description('run a gateway; needs TOOLGATE_POLICY_URL, REDIS_URL and TOOLGATE_INTERNAL_TOKEN')
    .action(async () => serve((await import('./commands/gateway')).gateway));
  program
    .command('policy')
    .description('run the policy app; needs DATABASE_URL, REDIS_URL, both tokens and TOOLGATE_SECRET_KEY')
    .action(async () => serve((await import('./commands/policy')).policy));
  program
    .command('health')
    .description('ask the planes on this machine whether they are ready; exits 1 if one is not, or none runs')
    .action(async () => (await import('./commands/health')).health(process.env));

  addRemoteCommands(program);

  program
    .command('test')
    .description("run a config file's tests against its rules, with no server; exits 1 if one fails")
    .argument('<file>', 'the file that `apply` takes, with `tests`')
    .option('--json', 'print the results as JSON')
    .action(async (path: string, options: TestOptions) =>
      (await import('./rule-tests/test-file')).testFile(path, options),
    );

  program
    .command('secrets')
    .description('manage the encryption of stored secrets')
    .command('rotate')
    .description('re-encrypt under the newest TOOLGATE_SECRET_KEY, or under a new key if the key was generated')
    .action(async () => (await import('./commands/rotate-secrets')).rotate(process.env));

  program
    .command('restore')
    .description('deal with a database that was restored from a backup')
    .command('declare')
    .description('expire unspent approvals, close open runs, and list the keys and members to review')
    .action(async () => (await import('./commands/declare-restore')).declare(process.env));

  const audit = program.command('audit').description('work with the audit log');
  addAuditDownloads(audit);
  audit
    .command('verify')
    .description('check an export offline; exits 0 if it verifies, 1 if it does not, 2 if a file cannot be read')
    .argument('<export>', 'an export in JSONL')
    .requiredOption('--checkpoint <file>', 'a signed checkpoint')
    .requiredOption('--public-key <file>', 'the public key, from a copy kept elsewhere')
    .option('--json', 'print the result as JSON')
    .action(async (path: string, options: VerifyOptions) =>
      (await import('./commands/verify-audit')).verifyAudit(path, options),
    );

  return program;
}
