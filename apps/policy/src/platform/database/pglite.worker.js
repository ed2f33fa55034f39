// The embedded database's thread. Each message is whole Postgres protocol messages, answered by one message of bytes.
import { fdatasyncSync, fsyncSync } from 'node:fs';
import { parentPort, workerData } from 'node:worker_threads';
import { PGlite } from '@electric-sql/pglite';
import { NodeFS } from '@electric-sql/pglite/nodefs';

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
  'fsync=on',
  'synchronous_commit=on',
  // PGlite's `fdatasync` does nothing, and cannot be replaced.
  'wal_sync_method=fsync',
];

const NO_ROOM = ['ENOSPC', 'EDQUOT', 'EFBIG'];
let logSyncs = 0;

/**
 * Ends the thread as a crash would, and the next one recovers from the log. Postgres cannot go on after a failed write
 * to its log or a failed sync, and PGlite would swallow its abort and keep serving from memory.
 */
function crash({ code, message }) {
  parentPort.postMessage({ failure: message, diskFull: NO_ROOM.includes(code) });
  process.exit(1);
}

/** PGlite's own file system never syncs. This leans on Emscripten's internals, so PGlite is pinned exactly. */
class DurableFS extends NodeFS {
  async init(pglite, options) {
    const { emscriptenOpts } = await super.init(pglite, options);
    return { emscriptenOpts: { ...emscriptenOpts, preRun: [...emscriptenOpts.preRun, makeDurable] } };
  }
}

function makeDurable({ FS, NODEFS }) {
  const tryOperation = NODEFS.tryFSOperation;
  NODEFS.tryFSOperation = (operation) =>
    tryOperation(() => {
      try {
        return operation();
      } catch (error) {
        if (NO_ROOM.includes(error.code) || error.code === 'EIO') crash(error);
        throw error;
      }
    });
  NODEFS.stream_ops.fsync = ({ nfd, node }) => {
    const isFolder = FS.isDir(node.mode);
    try {
      (isFolder ? fsyncSync : fdatasyncSync)(nfd);
    } catch (error) {
      // Windows and some file systems cannot sync a folder, which Postgres also accepts.
      if (!isFolder || !['EINVAL', 'EBADF', 'EPERM'].includes(error.code)) crash(error);
    }
    if (node.parent.name === 'pg_wal') logSyncs++;
    return 0;
  };
}

// `-F` turns `fsync` off.
const defaults = PGlite.defaultStartParams.filter((parameter) => parameter !== '-F');
const startParams = [...defaults, ...SETTINGS.flatMap((setting) => ['-c', setting])];
const database = await PGlite.create({ fs: new DurableFS(workerData.folder), startParams });

const syncsAtStart = logSyncs;
await database.exec('BEGIN; CREATE TABLE sync_check (); DROP TABLE sync_check; COMMIT');
if (logSyncs === syncsAtStart) crash({ message: 'a commit did not reach the disk' });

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
