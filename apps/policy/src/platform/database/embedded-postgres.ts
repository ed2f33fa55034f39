import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Duplex } from 'node:stream';
import { Worker } from 'node:worker_threads';
import { SettingsError } from '@toolgate/contracts';
import { DISK_FULL_STATE } from './is-outage';
import { syncPath, syncTree } from './sync-files';

/** The first byte of the protocol's Terminate message. */
const TERMINATE = 0x58;

/** The thread keeps almost nothing of what it allocates, so the usual 48 MB would be resident for no gain. */
const resourceLimits = { maxYoungGenerationSizeMb: 3 };

/**
 * A file that records that this very folder has been synced to disk in full. After that the write-ahead log keeps it
 * durable. A copy of the folder has another identity, and is synced again.
 */
const SYNCED_MARK = 'toolgate-synced';

type Report = 'ready' | { connection: number; bytes: Uint8Array } | { failure: string; diskFull: boolean };

/** PGlite in a worker thread. It has no socket, so no other process can reach it, and it takes one connection. */
export class EmbeddedPostgres {
  /** Called when the database has stopped for lack of room. It refuses connections until `resume` succeeds. */
  onDiskFull: (() => void) | undefined;
  private worker: Worker | undefined;
  private current: WorkerSocket | undefined;
  private connections = 0;
  private exited: Promise<unknown> = Promise.resolve();

  private constructor(private readonly folder: string) {}

  /** The caller holds the lock on `dataDir`. */
  static async start(dataDir: string): Promise<EmbeddedPostgres> {
    const folder = join(dataDir, 'database');
    await mkdir(dataDir, { recursive: true, mode: 0o700 });
    if (!existsSync(folder)) await create(folder);
    const synced = await readFile(join(folder, SYNCED_MARK), 'utf8').catch(() => null);
    if (synced !== (await identityOf(folder))) await syncWhole(folder);
    const postgres = new EmbeddedPostgres(folder);
    await postgres.resume();
    return postgres;
  }

  /** Starts the thread unless it runs. Rejects if a commit does not reach the disk. */
  async resume(): Promise<void> {
    if (this.worker) return;
    await this.exited;
    const options = { workerData: { folder: this.folder }, execArgv: [], resourceLimits };
    const worker = new Worker(new URL('./pglite.worker.js', import.meta.url), options);
    this.exited = new Promise((resolve) => worker.once('exit', resolve));
    const [report] = (await once(worker, 'message')) as [Report];
    if (typeof report === 'object' && 'failure' in report) {
      const problem = report.diskFull ? 'disk full' : report.failure;
      throw new SettingsError(`TOOLGATE_DATA_DIR: the database cannot be written: ${problem}.`);
    }
    // An `error` event is left unhandled on purpose: without its database the process must end, and be restarted.
    this.worker = worker.on('message', (message: Exclude<Report, 'ready'>) => this.receive(message));
  }

  /** For the `stream` option of `pg`. Ends the connection before it, rolling back what that left open. */
  connect(): Duplex {
    this.current?.destroy();
    const { worker } = this;
    worker?.postMessage('disconnect');
    const connection = ++this.connections;
    const socket = new WorkerSocket((bytes) => {
      if (worker) worker.postMessage({ connection, bytes }, [bytes.buffer]);
      else socket.destroy(diskFull());
    });
    return (this.current = socket);
  }

  async stop(): Promise<void> {
    this.worker?.postMessage('close');
    await this.exited;
  }

  private receive(message: Exclude<Report, 'ready'>): void {
    if ('bytes' in message) {
      if (message.connection === this.connections && message.bytes.length > 0) this.current?.push(message.bytes);
      return;
    }
    if (!message.diskFull) throw new Error(`The database cannot be written: ${message.failure}`);
    this.worker = undefined;
    this.current?.destroy(diskFull());
    this.onDiskFull?.();
  }
}

const diskFull = (): Error => Object.assign(new Error('disk full'), { code: DISK_FULL_STATE });

/**
 * Initialises the database in a draft folder, and renames that once it is synced. A half-initialised folder would never
 * open.
 */
async function create(folder: string): Promise<void> {
  const draft = `${folder}.draft`;
  const options = { workerData: { folder: draft }, execArgv: [] };
  await once(new Worker(new URL('./pglite-init.worker.js', import.meta.url), options), 'exit');
  await syncWhole(draft);
  await rename(draft, folder);
  await syncPath(dirname(folder));
}

async function syncWhole(folder: string): Promise<void> {
  await syncTree(folder);
  await writeFile(join(folder, SYNCED_MARK), await identityOf(folder));
}

async function identityOf(folder: string): Promise<string> {
  const { ino, birthtimeMs } = await stat(folder);
  return `${ino} ${birthtimeMs}`;
}

/** As much of a socket as `pg` uses. It writes whole messages, and those that are corked together travel as one. */
class WorkerSocket extends Duplex {
  constructor(private readonly send: (bytes: Uint8Array<ArrayBuffer>) => void) {
    super();
  }

  connect(): void {
    process.nextTick(() => this.emit('connect'));
  }

  setNoDelay(): void {}

  ref(): void {}

  override _read(): void {}

  override _writev(writes: { chunk: Buffer }[], done: () => void): void {
    // A pooled Buffer cannot be handed over without its whole pool.
    const bytes = Buffer.allocUnsafeSlow(writes.reduce((length, { chunk }) => length + chunk.length, 0));
    writes.reduce((at, { chunk }) => at + chunk.copy(bytes, at), 0);
    if (bytes[0] !== TERMINATE) this.send(bytes);
    done();
  }

  override _final(done: () => void): void {
    done();
    this.destroy();
  }
}
