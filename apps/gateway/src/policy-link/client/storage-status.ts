import type { HistoryMark, Storage } from '@toolgate/contracts';
import { withinDeadline } from '../within-deadline';

const POLL_MS = 1000;

/** A readiness probe waits no longer than this for a silent policy app. */
const ANSWER_DEADLINE_MS = 500;

/**
 * Polls the policy app for whether its disk is full. Each poll sends back the last history mark seen, which lets the
 * policy app notice that its database was restored from a backup.
 */
export class StorageStatus {
  private seen: HistoryMark | null = null;
  private diskFull = false;
  private polling: Promise<void> | undefined;
  private readonly timer = setInterval(() => void this.poll(), POLL_MS).unref();

  constructor(private readonly storage: Storage) {}

  /** The last answer stands while there is no new one. */
  async isDiskFull(): Promise<boolean> {
    await withinDeadline(this.poll(), ANSWER_DEADLINE_MS).catch(() => {});
    return this.diskFull;
  }

  close(): void {
    clearInterval(this.timer);
  }

  private poll(): Promise<void> {
    return (this.polling ??= this.ask().finally(() => (this.polling = undefined)));
  }

  private async ask(): Promise<void> {
    try {
      ({ disk_full: this.diskFull, mark: this.seen } = await this.storage.status({ seen: this.seen }));
    } catch {
      // `Snapshots` reports a policy app that does not answer.
    }
  }
}
