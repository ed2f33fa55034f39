// Creates the embedded database. That takes about 500 MB, which a thread of its own gives back when it ends.
import { rmSync } from 'node:fs';
import { workerData } from 'node:worker_threads';
import { PGlite } from '@electric-sql/pglite';

rmSync(workerData.folder, { recursive: true, force: true });
await (await PGlite.create(workerData.folder)).close();
