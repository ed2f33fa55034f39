import { printJson, printLines } from '../terminal/print';
import { printableYaml } from '../terminal/printable-yaml';
import { commandsFile } from './commands-file';
import type { ImportOptions } from './import-servers';
import type { Planned } from './plan-import';

export function reportImport(
  plan: readonly Planned[],
  warnings: string[],
  tenant: string,
  options: ImportOptions,
): void {
  const { dryRun = false, commandsFile: written } = options;
  const commands = commandsFile(plan, tenant, 'masked');
  if (options.json) {
    const servers = plan.map(({ source, command, notes = [], ...server }) => ({ ...server, notes }));
    return printJson({
      tenant,
      dry_run: dryRun,
      servers,
      commands_file: commands,
      ...(warnings.length > 0 && { warnings }),
    });
  }
  const added = plan.filter(({ status }) => status === 'added').length;
  const count = `${added} of ${plan.length} servers to the tenant '${tenant}'`;
  printLines([
    ...plan.flatMap(serverLines),
    ...warnings.map((warning) => `Warning: ${warning}`),
    dryRun ? `Dry run: this would add ${count}.` : `Added ${count}.`,
  ]);
  if (!commands) return;
  if (written && !dryRun) {
    return printLines([
      `Set TOOLGATE_COMMANDS_FILE to ${written} and restart Toolgate, so that it can run the commands.`,
    ]);
  }
  printLines([
    '',
    '# Put these in the file that TOOLGATE_COMMANDS_FILE names, and restart Toolgate.',
    '# Fill in each ***, or let --commands-file write a file that has the values.',
    ...printableYaml(commands).trimEnd().split('\n'),
  ]);
}

function serverLines({ name, label, line, status, reason, source, notes = [] }: Planned): string[] {
  // Some servers keep a key in the URL's path.
  const address = source?.url ? new URL(source.url).origin : 'a local command';
  const heading = status === 'added' ? `${name === label ? name : `${name} as ${label}`}: ${address}` : null;
  return [
    `${status.padEnd(8)} ${heading ?? `${name} (line ${line}): ${reason}`}`,
    ...notes.map((note) => `         ${note}`),
  ];
}
