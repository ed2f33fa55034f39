import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { transform, transformFile } from '@swc/core';
import { build } from 'esbuild';
import { guardSpreads } from './guard-spreads.js';

const swcOptions = { ...JSON.parse(readFileSync('.swcrc', 'utf8')), swcrc: false };
const FILE_BESIDE_CODE = /new URL\(\s*'(\.[^']*)',\s*import\.meta\.url,?\s*\)/g;
/** Of Swagger UI's folder, these are most of the size and are never served. */
const UNUSED_FILES = /\.map$|swagger-ui(-es-bundle.*|\.js)$/;
const WIDE_CHARACTER_IN_COMMENT = /[^\0-\xff](?<=(?:\/\/ |^\s*\/?\*).*)/gm;

const PACKAGES_INSIDE = {
  external: [
    // It loads WebAssembly from its own folder. What is left outside is all of package.json's `dependencies`, pinned.
    '@electric-sql/pglite',
    // NestJS and pg look for these, which are not installed.
    ...['microservices', 'platform-express', 'websockets'].map((name) => `@nestjs/${name}`),
    '@fastify/multipart',
    '@fastify/view',
    'class-transformer',
    'class-validator',
    'pg-native',
  ],
  // Its main file hides what it requires from a bundler.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  banner: {
    js: "import { createRequire as newRequire } from 'node:module'; const require = newRequire(import.meta.url);",
  },
};

/**
 * Bundles the workspace's code, and returns the files that went in. Each dynamic import becomes a chunk, so a command
 * loads only what it runs. With `withPackages` the npm packages go in too, which halves the time that a server takes to
 * start: Node spends the other half on finding and reading their files.
 */
export async function bundle(entryPoints, outdir, { withPackages = false } = {}) {
  const workers = new Map();
  const { metafile } = await build({
    entryPoints,
    outdir,
    bundle: true,
    splitting: true,
    ...(withPackages ? PACKAGES_INSIDE : { packages: 'external' }),
    platform: 'node',
    format: 'esm',
    target: 'node20',
    tsconfig: 'tsconfig.base.json',
    logLevel: 'warning',
    metafile: true,
    plugins: [compileWithSwc(outdir, workers)],
  });
  for (const file of Object.keys(metafile.outputs)) narrowComments(file);
  const inWorkers = workers.size > 0 ? await bundle(Object.fromEntries(workers), outdir, { withPackages }) : [];
  return [...Object.keys(metafile.inputs), ...inWorkers];
}

/** V8 keeps a file's source in memory, and takes twice as much if one character of it is beyond Latin-1. */
function narrowComments(file) {
  writeFileSync(file, readFileSync(file, 'utf8').replace(WIDE_CHARACTER_IN_COMMENT, '?'));
}

export async function writeDeclarations(source, target) {
  const jsc = { ...swcOptions.jsc, experimental: { emitIsolatedDts: true } };
  const { output } = await transformFile(source, { ...swcOptions, jsc });
  writeFileSync(target, JSON.parse(output).__swc_isolated_declarations__);
}

/**
 * esbuild alone drops the decorator metadata that NestJS needs. A worker or folder that the code names with a literal
 * `new URL('./path', import.meta.url)` is copied next to the chunks, or added to `workers` if it is TypeScript.
 */
function compileWithSwc(outdir, workers) {
  const copied = new Map();
  const filter = (file) => !UNUSED_FILES.test(file);
  const relocate = (expression, source) => {
    if (!existsSync(source)) return expression;
    const name = basename(source).replace(/\.ts$/, '.js');
    if (source.endsWith('.ts')) workers.set(basename(name, '.js'), source);
    else if (!copied.has(name)) cpSync(source, join(outdir, name), { recursive: true, filter });
    else if (copied.get(name) !== source) throw new Error(`${source} and ${copied.get(name)} share a name`);
    copied.set(name, source);
    return expression.replace(/'.*?(\/?)'/, `'./${name}$1'`);
  };
  return {
    name: 'swc',
    setup(esbuild) {
      esbuild.onLoad({ filter: /\.ts$/ }, async ({ path }) => {
        const text = readFileSync(path, 'utf8').replace(FILE_BESIDE_CODE, (expression, relative) =>
          relocate(expression, resolve(dirname(path), relative)),
        );
        const { code } = await transform(text, { ...swcOptions, filename: path, sourceMaps: false });
        return { contents: guardSpreads(code), loader: 'js' };
      });
    },
  };
}
