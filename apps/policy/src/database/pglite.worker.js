// The embedded database's thread. Each message is whole Postgres protocol messages, answered by one message of bytes.
import { parentPort, workerData } from 'node:worker_threads';
import { PGlite } from '@electric-sql/pglite';

const database = await PGlite.create(workerData.folder);
await database.exec("SET timezone = 'UTC'");

async function handle(message) {
  if (message === 'disconnect') {
    if (database.isInTransaction()) await database.exec('ROLLBACK');
    await database.exec('DEALLOCATE ALL');
  } else if (message === 'close') {
    await database.close();
    parentPort.close();
  } else {
    // `execProtocolRaw` would parse the answer as well. Each piece is a view of memory that Postgres reuses.
    const pieces = [];
    await database.execProtocolRawStream(message.bytes, { onRawData: (piece) => pieces.push(piece.slice()) });
    const bytes = pieces.length === 1 ? pieces[0] : new Uint8Array(Buffer.concat(pieces));
    parentPort.postMessage({ connection: message.connection, bytes });
  }
}

let previous = Promise.resolve();
parentPort.on('message', (message) => (previous = previous.then(() => handle(message))));
parentPort.postMessage('ready');
