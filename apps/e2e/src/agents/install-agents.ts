import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';

/** Installs those that the folder lacks. No install script runs, since that would be an agent's code with a network. */
export function installAgents(packages: readonly string[], folder: string): void {
  const missing = packages.filter((name) => !existsSync(join(folder, 'node_modules', name)));
  if (missing.length === 0) return;
  mkdirSync(folder, { recursive: true });
  console.log(`Installing ${missing.join(' and ')} in ${folder}`);
  const quiet = ['--no-audit', '--no-fund', '--loglevel=error'];
  execFileSync('npm', ['install', '--prefix', folder, '--ignore-scripts', '--include=optional', ...quiet, ...missing], {
    cwd: folder,
    stdio: 'inherit',
  });
}
