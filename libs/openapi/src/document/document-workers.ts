import { Worker } from 'node:worker_threads';
import type { Jobs } from './document.worker';
import { DocumentError } from './problems';

const AT_ONCE = 2;
const MAX_HEAP_MB = 1024;
const MAX_READING_MS = 60_000;

/**
 * Reads documents in threads of their own, which are ended past a limit on time or memory. A tenant has one at a time,
 * so it cannot keep the others waiting.
 */
export class DocumentWorkers {
  private readonly busy = new Set<string>();
  private readonly waiting = new Set<{ tenant: string; begin: () => void }>();

  /** Whatever the job throws for its input is a `DocumentError`. */
  async run<Job extends keyof Jobs>(
    tenant: string,
    job: Job,
    ...input: Parameters<Jobs[Job]>
  ): Promise<ReturnType<Jobs[Job]>> {
    await new Promise<void>((begin) => {
      this.waiting.add({ tenant, begin });
      this.beginNext();
    });
    try {
      return (await inWorker({ job, input })) as ReturnType<Jobs[Job]>;
    } finally {
      this.busy.delete(tenant);
      this.beginNext();
    }
  }

  private beginNext(): void {
    for (const turn of this.waiting) {
      if (this.busy.size === AT_ONCE) return;
      if (this.busy.has(turn.tenant)) continue;
      this.waiting.delete(turn);
      this.busy.add(turn.tenant);
      turn.begin();
    }
  }
}

function inWorker(workerData: object): Promise<unknown> {
  const worker = new Worker(new URL('./document.worker.ts', import.meta.url), {
    workerData,
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
  });
  let timer: NodeJS.Timeout;
  return new Promise((resolve, reject) => {
    const late = (): void => reject(new DocumentError(`takes more than ${MAX_READING_MS / 1000} s to read`));
    timer = setTimeout(late, MAX_READING_MS).unref();
    worker.once('message', resolve).on('error', (error: NodeJS.ErrnoException) => reject(fromWorker(error)));
    worker.unref();
  }).finally(() => {
    clearTimeout(timer);
    void worker.terminate();
  });
}

/** An error loses its class on the way from a thread. */
function fromWorker(error: NodeJS.ErrnoException): Error {
  if (error.code === 'ERR_WORKER_OUT_OF_MEMORY') return new DocumentError(`takes more than ${MAX_HEAP_MB} MiB to read`);
  return error.name === 'DocumentError' || error.name === 'JsonError' ? new DocumentError(error.message) : error;
}
