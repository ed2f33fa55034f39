// The embedded database's thread. Each message is whole Postgres protocol messages, answered by one message of bytes.
import { parentPort, workerData } from 'node:worker_threads';
import { PGlite } from '@electric-sql/pglite';

const SETTINGS = [
  'timezone=UTC',
  // All of it is resident from the start, and the system caches the files as well.
  'shared_buffers=32MB',
  // A prepared statement keeps its plan, which must still serve when a small table has grown.
  'enable_seqscan=off',
  // Nothing else runs during an ANALYZE, so it reads 3,000 rows of a table instead of 30,000.
  'default_statistics_target=10',
  'max_wal_size=256MB',
  'wal_init_zero=off',
];

const startParams = [...PGlite.defaultStartParams, ...SETTINGS.flatMap((setting) => ['-c', setting])];
const database = await PGlite.create(workerData.folder, { startParams });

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
    const onRawData = (piece) => pieces.push(piece.slice());
    await database.execProtocolRawStream(message.bytes, { onRawData, syncToFs: false });
    const bytes = pieces.length === 1 ? pieces[0] : new Uint8Array(Buffer.concat(pieces));
    parentPort.postMessage({ connection: message.connection, bytes }, [bytes.buffer]);
  }
}

let previous = Promise.resolve();
parentPort.on('message', (message) => (previous = previous.then(() => handle(message))));
parentPort.postMessage('ready');
