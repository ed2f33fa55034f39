import { closeSync, fsyncSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from '@toolgate/testing';
import { median } from './scale/stage';

const PAGE_BYTES = 8192;
const SYNCS = 200;

/** The median time in ms to write one page of a file that has its full size, and sync it, as Postgres does with its log. */
export async function syncTime(): Promise<number> {
  const folder = temporaryFolder('sync');
  const file = openSync(join(folder.path, 'log'), 'w');
  try {
    writeSync(file, Buffer.alloc(PAGE_BYTES * SYNCS));
    fsyncSync(file);
    const page = Buffer.alloc(PAGE_BYTES, 1);
    const times = Array.from({ length: SYNCS }, (_, index) => {
      const start = performance.now();
      writeSync(file, page, 0, PAGE_BYTES, index * PAGE_BYTES);
      fsyncSync(file);
      return performance.now() - start;
    });
    return median(times);
  } finally {
    closeSync(file);
    await folder.remove();
  }
}
