import { writeFile } from 'node:fs/promises';
import { type ConfigDiff, FORCE_HINT, type SourceInput } from '@toolgate/contracts';
import { fieldRefusal } from '../admin-api/admin-client';
import { CommandError, USAGE } from '../command-error';
import { connect, type RemoteOptions } from '../remote/connect';
import { printableYaml } from '../terminal/printable-yaml';
import { readUserFile } from '../user-file/read-user-file';
import type { ClientName } from './client-names';
import { commandsFile } from './commands-file';
import { planImport, type Planned } from './plan-import';
import { reportImport } from './report-import';

export type ImportOptions = RemoteOptions & {
  dryRun?: boolean;
  commandsFile?: string;
  from?: ClientName;
  force?: boolean;
};

export async function importServers(filePath: string, options: ImportOptions): Promise<void> {
  const file = await readUserFile(filePath, { toml: true });
  const { admin, tenant, path } = await connect(options);
  const current = await admin.request('GET', `${path}/config`);
  const { sources } = await admin.read<{ sources: Record<string, SourceInput> }>(current);
  const plan = planImport(file, sources, process.env, options.from);
  let warnings: string[] = [];

  // The document deletes what it omits, so If-Match protects a source that someone adds meanwhile.
  const put = async (dryRun: boolean): Promise<void> => {
    const added = plan.filter(({ status }) => status === 'added').map(({ label, source }) => [label, source] as const);
    if (added.length === 0) return;
    const document = { sources: { ...sources, ...Object.fromEntries(added) } };
    const url = `${path}/config?dry_run=${dryRun}&force=${options.force ?? false}`;
    const diff = await admin.send<ConfigDiff>('PUT', url, document, current.headers.get('etag') ?? undefined);
    warnings = diff.warnings ?? [];
  };
  await markRefusedServers(plan, () => put(true));
  if (!options.dryRun) {
    const commands = commandsFile(plan, tenant, 'with values');
    if (commands && options.commandsFile) await writeNewFile(options.commandsFile, printableYaml(commands));
    await put(false);
  }
  if (plan.some(({ status }) => status === 'failed')) process.exitCode = 1;
  reportImport(plan, warnings, tenant, options);
}

/** Repeats the dry run until it passes. Each refusal names one server, which is marked as failed and left out. */
async function markRefusedServers(plan: Planned[], dryRun: () => Promise<void>): Promise<void> {
  try {
    await dryRun();
  } catch (error) {
    const { field = '', message = '' } = fieldRefusal(error) ?? {};
    const [, label, within] = /^sources\.([\w-]+)\.(.*)/.exec(field) ?? [];
    const refused = plan.find((server) => server.status === 'added' && server.label === label);
    if (!refused) throw error;
    const reason = `${within}: ${message.replace(FORCE_HINT, 'To import it as it is, add --force.')}`;
    Object.assign(refused, { status: 'failed', reason, notes: [], command: undefined });
    await markRefusedServers(plan, dryRun);
  }
}

async function writeNewFile(path: string, text: string): Promise<void> {
  await writeFile(path, text, { flag: 'wx', mode: 0o600 }).catch(({ code }: NodeJS.ErrnoException) => {
    const problem = code === 'EEXIST' ? 'exists, and is never overwritten' : `cannot be written (${code})`;
    throw new CommandError(`--commands-file: ${path} ${problem}. Nothing was imported.`, USAGE);
  });
}
