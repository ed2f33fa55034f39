// The embedded database's thread. Each message is whole Postgres protocol messages, answered by one message of bytes.
import { existsSync, renameSync, rmSync } from 'node:fs';
import { parentPort, workerData } from 'node:worker_threads';
import { PGlite } from '@electric-sql/pglite';

const { folder } = workerData;

// A folder whose initialisation was cut short never opens, so it takes its name only when complete.
if (!existsSync(folder)) {
  const draft = `${folder}.draft`;
  rmSync(draft, { recursive: true, force: true });
  await (await PGlite.create(draft)).close();
  renameSync(draft, folder);
}

const database = await PGlite.create(folder);
await database.exec("SET timezone = 'UTC'");

async function handle(message) {
  if (message === 'disconnect') {
    if (database.isInTransaction()) await database.exec('ROLLBACK');
  } else if (message === 'close') {
    await database.close();
    parentPort.close();
  } else {
    parentPort.postMessage({ connection: message.connection, bytes: await database.execProtocolRaw(message.bytes) });
  }
}

let previous = Promise.resolve();
parentPort.on('message', (message) => (previous = previous.then(() => handle(message))));
parentPort.postMessage('ready');
