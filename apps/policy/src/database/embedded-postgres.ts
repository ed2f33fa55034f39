import { once } from 'node:events';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Duplex } from 'node:stream';
import { Worker } from 'node:worker_threads';

/** The first byte of the protocol's Terminate message. */
const TERMINATE = 0x58;

/** The thread keeps almost nothing of what it allocates, so the usual 48 MB would be resident for no gain. */
const resourceLimits = { maxYoungGenerationSizeMb: 3 };

/** PGlite in a worker thread. It has no socket, so no other process can reach it, and it takes one connection. */
export class EmbeddedPostgres {
  private current: WorkerSocket | undefined;
  private connections = 0;
  private readonly exited: Promise<unknown>;

  private constructor(private readonly worker: Worker) {
    this.exited = new Promise((resolve) => worker.once('exit', resolve));
    // An `error` event is left unhandled on purpose: without its database the process must end, and be restarted.
    worker.on('message', ({ connection, bytes }: { connection: number; bytes: Uint8Array }) => {
      if (connection === this.connections && bytes.length > 0) this.current?.push(bytes);
    });
  }

  /** The caller holds the lock on `dataDir`. */
  static async start(dataDir: string): Promise<EmbeddedPostgres> {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    const workerData = { folder: join(dataDir, 'database') };
    const options = { workerData, execArgv: [] };
    if (!existsSync(workerData.folder)) {
      await once(new Worker(new URL('./pglite-init.worker.js', import.meta.url), options), 'exit');
    }
    const worker = new Worker(new URL('./pglite.worker.js', import.meta.url), { ...options, resourceLimits });
    await once(worker, 'message');
    return new EmbeddedPostgres(worker);
  }

  /** For the `stream` option of `pg`. Ends the connection before it, rolling back what that left open. */
  connect(): Duplex {
    this.current?.destroy();
    this.worker.postMessage('disconnect');
    const connection = ++this.connections;
    return (this.current = new WorkerSocket((bytes) => this.worker.postMessage({ connection, bytes }, [bytes.buffer])));
  }

  async stop(): Promise<void> {
    this.worker.postMessage('close');
    await this.exited;
  }
}

/** As much of a socket as `pg` uses. It writes whole messages and corks those of a query, which so travel as one. */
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
    const bytes = new Uint8Array(Buffer.concat(writes.map(({ chunk }) => chunk)));
    if (bytes[0] !== TERMINATE) this.send(bytes);
    done();
  }

  override _final(done: () => void): void {
    done();
    this.destroy();
  }
}
