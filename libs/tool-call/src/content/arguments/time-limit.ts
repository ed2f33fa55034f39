import { createContext, Script } from 'node:vm';

const MAX_STRETCH = 16;

export class OutOfTime extends Error {}

const slot: { job?: () => unknown } = createContext({});
const runJob = new Script('job()');

/**
 * Runs a synchronous job, and has V8 stop it wherever it is once it has run too long. That costs a watchdog thread, so
 * work that is known to be small goes without. A job that was starved of CPU is started again with more time.
 * `onStop` must discard whatever the job may have left half changed.
 */
export function withinTime<T>(limitMs: number, job: () => T, onStop: () => void): T {
  for (let timeout = limitMs; ; timeout *= 2) {
    const before = process.cpuUsage();
    slot.job = job;
    try {
      return runJob.runInContext(slot, { timeout }) as T;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
      onStop();
      const { user, system } = process.cpuUsage(before);
      if ((user + system) / 1000 > limitMs * 0.8 || timeout >= limitMs * MAX_STRETCH) throw new OutOfTime();
    } finally {
      slot.job = undefined;
    }
  }
}
