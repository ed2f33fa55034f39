// Usage: node scripts/install-locked.js FOLDER
// `npm ci`, in less time. The lock file names no registry, so npm would download each package's whole list of versions
// only to learn an address. This gives it the addresses in a shrinkwrap file, which npm prefers. It still checks the hashes.
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';

process.chdir(process.argv[2]);
const registry = execFileSync('npm', ['config', 'get', 'registry'], { encoding: 'utf8' }).trim().replace(/\/$/, '');
const lock = JSON.parse(readFileSync('package-lock.json', 'utf8'));
for (const [folder, entry] of Object.entries(lock.packages)) {
  const name = entry.name ?? folder.split('node_modules/').at(-1);
  if (entry.integrity) entry.resolved = `${registry}/${name}/-/${name.split('/').at(-1)}-${entry.version}.tgz`;
}
writeFileSync('npm-shrinkwrap.json', JSON.stringify(lock));
try {
  execFileSync('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund'], { stdio: 'inherit' });
} finally {
  rmSync('npm-shrinkwrap.json');
}
