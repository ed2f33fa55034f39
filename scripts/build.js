// Usage: node scripts/build.js [FOLDER]
// FOLDER (or TOOLGATE_DIST) replaces dist/. It must also be named dist, and lie inside the repository.
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { basename, join, resolve, sep } from 'node:path';
import { installMissing } from './install-missing.js';
import { writeLicences } from './write-licences.js';

process.chdir(resolve(import.meta.dirname, '..'));
const outdir = resolve(process.argv[2] ?? (process.env.TOOLGATE_DIST || 'dist'));
if (basename(outdir) !== 'dist' || !outdir.startsWith(process.cwd() + sep)) {
  console.error(`The output folder is emptied, so it must be named dist and lie inside the repository: ${outdir}`);
  process.exit(2);
}

installMissing();
console.error('Building…');
if (prismaClientIsStale()) run('scripts/prisma.js', 'generate');

const { bundle, writeDeclarations } = await import('./bundle.js');
rmSync(outdir, { recursive: true, force: true });
await bundle({ client: 'libs/client/src/index.ts' }, outdir);
const commands = { toolgate: 'apps/cli/src/main.ts', 'support-desk': 'examples/support-desk/src/main.ts' };
writeLicences(await bundle(commands, outdir, { withPackages: true }), join(outdir, 'THIRD-PARTY-LICENCES.txt'));
chmodSync(join(outdir, 'toolgate.js'), 0o755);
await writeDeclarations('libs/client/src/index.ts', join(outdir, 'client.d.ts'));

if (existsSync('apps/console/index.html')) {
  const flags = ['--outDir', join(outdir, 'console'), '--emptyOutDir', '--logLevel', 'warn'];
  run('node_modules/vite/bin/vite.js', 'build', 'apps/console', ...flags);
}

/** Standard output stays empty, since `npm pack` prints the tarball's name there. */
function run(...args) {
  execFileSync(process.execPath, args, { stdio: ['ignore', 2, 2] });
}

function prismaClientIsStale() {
  const newest = (folder, suffix) => {
    const names = existsSync(folder) ? readdirSync(folder, { recursive: true }) : [];
    const files = names.filter((name) => name.endsWith(suffix));
    return Math.max(0, ...files.map((name) => statSync(join(folder, name)).mtimeMs));
  };
  return newest('apps/policy/src/generated', '.ts') <= newest('prisma', '.prisma');
}
