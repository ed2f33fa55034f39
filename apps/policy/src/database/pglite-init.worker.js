// Creates the embedded database. That takes about 500 MB, which a thread of its own gives back when it ends.
import { renameSync, rmSync } from 'node:fs';
import { workerData } from 'node:worker_threads';
import { PGlite } from '@electric-sql/pglite';

// A folder whose initialisation was cut short never opens, so it takes its name only when complete.
const draft = `${workerData.folder}.draft`;
rmSync(draft, { recursive: true, force: true });
await (await PGlite.create(draft)).close();
renameSync(draft, workerData.folder);
