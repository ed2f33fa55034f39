import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

/** Installs the locked dependencies if a direct one is absent or at another version. Needs only Node and npm. */
export function installMissing() {
  const { packages } = readJson('package-lock.json');
  const names = Object.keys({ ...packages[''].dependencies, ...packages[''].devDependencies });
  const installed = (folder) =>
    existsSync(`${folder}/package.json`) && readJson(`${folder}/package.json`).version === packages[folder].version;
  if (names.every((name) => installed(`node_modules/${name}`))) return;

  console.error('Installing dependencies…');
  // Under `prepare`, npm hands down the flags of the outer command, such as --global or --dry-run.
  const flags = ['--global=false', '--dry-run=false', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  execFileSync('npm', ['install', '--no-save', '--prefix=.', ...flags], { stdio: ['ignore', 2, 2] });
}
