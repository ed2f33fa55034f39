import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

/** Installs a package's locked dependencies if a direct one is absent or at another version. Needs only Node and npm. */
export function installMissing(root = '.') {
  const { packages } = readJson(join(root, 'package-lock.json'));
  const names = Object.keys({ ...packages[''].dependencies, ...packages[''].devDependencies });
  const installed = (folder) => {
    const manifest = join(root, folder, 'package.json');
    return existsSync(manifest) && readJson(manifest).version === packages[folder].version;
  };
  if (names.every((name) => installed(`node_modules/${name}`))) return;

  console.error('Installing dependencies. This takes a minute or two, and happens once…');
  // Under `prepare`, npm hands down the flags of the outer command, such as --global or --dry-run.
  const flags = ['--global=false', '--dry-run=false', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  execFileSync('npm', ['install', '--no-save', '--prefix=.', '--loglevel=error', ...flags], {
    cwd: root,
    stdio: ['ignore', 2, 2],
  });
}
