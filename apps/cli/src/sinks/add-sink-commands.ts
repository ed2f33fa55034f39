import type { Command } from 'commander';
import { remote } from '../remote/command-options';
import type { RemoteOptions } from '../remote/connect';

/** The shared options sit on `sinks` itself, so that they may come before or after a subcommand. */
export function addSinkCommands(program: Command): void {
  const sinks = remote(program, 'sinks').description('watch and test the receivers of the audit log');
  sinks.configureHelp({ showGlobalOptions: true });
  sinks
    .command('list', { isDefault: true })
    .description("show each sink's lag and last error (the default)")
    .action(async () => (await import('./sinks')).listSinks(sinks.opts<RemoteOptions>()));
  sinks
    .command('test')
    .description('log a test event; exits 1 unless the sink acknowledges it')
    .argument('<name>', "the sink's name")
    .action(async (name: string) => (await import('./sinks')).testSink(name, sinks.opts<RemoteOptions>()));
}
