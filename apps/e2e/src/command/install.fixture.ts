import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, runProgram, type Finished } from '../harness';

export const INSTALL_TIMEOUT_MS = 900_000;

/** npm asks its registry for packages and nothing else, and the install scripts of dependencies stay off the network. */
export const NPM_SETTINGS = {
  SCARF_ANALYTICS: 'false',
  CHECKPOINT_DISABLE: '1',
  PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
  NX_DAEMON: 'false',
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_update_notifier: 'false',
};

export async function succeed(cwd: string, ...command: string[]): Promise<Finished> {
  const finished = await runProgram(command, { cwd, env: NPM_SETTINGS, timeout: INSTALL_TIMEOUT_MS });
  const { code, stdout, stderr } = finished;
  if (code !== 0) throw new Error(`${command.join(' ')} exited with ${code}:\n${stdout}${stderr}`);
  return finished;
}

/** Copies the working tree as a clone would have it, with nothing installed or built. */
export async function copySource(target: string): Promise<void> {
  const { stdout } = await succeed(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of stdout.split('\0').filter((name) => name && existsSync(join(ROOT, name)))) {
    cpSync(join(ROOT, file), join(target, file));
  }
}
