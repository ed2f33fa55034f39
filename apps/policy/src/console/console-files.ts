import { readdir, readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { ToolgateError } from '@toolgate/contracts';

export interface ConsoleFiles {
  /** index.html, with `CSP_NONCE` wherever the nonce belongs. */
  page: string;
  /** By file name, which holds a hash of the content. */
  assets: Map<string, { type: string; bytes: Buffer }>;
}

const TYPES: Record<string, string> = {
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.woff2': 'font/woff2',
};

/** The build puts the console beside the bundled code. It is read whole, so no request ever names a path on disk. */
export async function readConsoleFiles(): Promise<ConsoleFiles> {
  const folder = new URL('./console/', import.meta.url);
  const page = await readFile(new URL('index.html', folder), 'utf8').catch((cause: unknown) => {
    throw new ToolgateError('not_found', 'The console is not built. Run `npm run build`.', { cause });
  });
  const assets: ConsoleFiles['assets'] = new Map();
  for (const name of await readdir(new URL('assets/', folder))) {
    const type = TYPES[extname(name)] ?? 'application/octet-stream';
    assets.set(name, { type, bytes: await readFile(new URL(`assets/${name}`, folder)) });
  }
  return { page, assets };
}
