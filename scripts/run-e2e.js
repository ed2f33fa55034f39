// Usage: node scripts/run-e2e.js NAME [ARGUMENTS]
// Bundles and runs apps/e2e/src/NAME/main.ts. Each *.process.ts beside it becomes a script that it can start.
import { readdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { bundle } from './bundle.js';

const [name] = process.argv.splice(2, 1);
const source = join('apps/e2e/src', name);
const outdir = resolve('.nx', name, 'dist');
const scripts = readdirSync(source).filter((file) => file === 'main.ts' || file.endsWith('.process.ts'));

rmSync(outdir, { recursive: true, force: true });
await bundle(
  scripts.map((file) => join(source, file)),
  outdir,
);
await import(pathToFileURL(join(outdir, 'main.js')).href);
