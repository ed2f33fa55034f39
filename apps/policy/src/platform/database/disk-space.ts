import { randomBytes } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Logger } from '@toolgate/telemetry';
import type { Pool } from 'pg';
import { RepeatingTask } from '../repeating-task';

const PROBE_EVERY_MS = 1000;

/** The room that must be free before work goes on, so that the next write does not fill the disk again. */
const PROBE_BYTES = 4 * 2 ** 20;

/** Whether the database's disk is full: from a write that found no room, until a probe finds some. */
export class DiskSpace {
  full = false;
  private readonly probing: RepeatingTask;

  /** `probe` rejects while there is no room. */
  constructor(
    private readonly probe: () => Promise<unknown>,
    private readonly logger: Logger,
  ) {
    this.probing = new RepeatingTask('look for room on the disk', () => this.lookForRoom(), logger);
    this.probing.start(PROBE_EVERY_MS);
  }

  markFull(): void {
    if (!this.full) this.logger.error('The database cannot be written: disk full. Calls stop until there is room.');
    this.full = true;
  }

  close(): Promise<void> {
    return this.probing.stop();
  }

  private async lookForRoom(): Promise<boolean> {
    if (!this.full) return false;
    await this.probe();
    this.full = false;
    this.logger.info('The database has room again');
    return false;
  }
}

export async function probeFolder(folder: string): Promise<void> {
  const path = join(folder, 'room-check');
  try {
    // Random, since a file system may compress.
    await writeFile(path, randomBytes(PROBE_BYTES), { flush: true });
  } finally {
    await rm(path, { force: true });
  }
}

/** An unlogged table takes room beside the others, and none in the write-ahead log. A row takes 40 bytes. */
export async function probeServer(pool: Pool): Promise<void> {
  await pool.query(`CREATE UNLOGGED TABLE room_check AS SELECT generate_series(1, ${Math.ceil(PROBE_BYTES / 40)});
    DROP TABLE room_check`);
}
