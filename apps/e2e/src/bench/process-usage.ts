import { readdirSync, readFileSync } from 'node:fs';

/** The unit of /proc/PID/stat. */
const TICK_MS = 10;

export interface Usage {
  cpuMs: number;
  /** Proportional set size, so that what processes share counts once. */
  memoryMb: number;
  /** Resident set size, which counts all of what is shared, such as Node's own code. */
  residentMb: number;
}

/** What these processes and their children have used so far, every thread included. Linux only. */
export function processUsage(pids: readonly number[]): Usage {
  const total = { cpuMs: 0, memoryMb: 0, residentMb: 0 };
  for (const pid of pids) {
    const read = (file: string) => readFileSync(`/proc/${pid}/${file}`, 'utf8');
    try {
      const ticks = read('stat').split(') ').at(-1)!.split(' ').slice(11, 15);
      const children = processUsage(read(`task/${pid}/children`).match(/\d+/g)?.map(Number) ?? []);
      total.cpuMs += ticks.reduce((sum, count) => sum + Number(count) * TICK_MS, children.cpuMs);
      const sizes = read('smaps_rollup');
      total.memoryMb += Number(/^Pss:\s+(\d+)/m.exec(sizes)?.[1] ?? 0) / 1024 + children.memoryMb;
      total.residentMb += Number(/^Rss:\s+(\d+)/m.exec(sizes)?.[1] ?? 0) / 1024 + children.residentMb;
    } catch (error) {
      // A child that has just ended is counted in its parent's ticks.
      if (!['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
    }
  }
  return total;
}

/** The CPU that each thread of a process has used so far, in ms, by the thread's id. Linux only. */
export function threadUsage(pid: number): Map<string, number> {
  const nanosOf = (thread: string) => parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8'));
  return new Map(readdirSync(`/proc/${pid}/task`).map((thread) => [thread, nanosOf(thread) / 1e6]));
}
