import { Pool } from 'undici';
import { ask } from './ask';
import { processUsage } from './process-usage';
import type { System } from './systems';
import { workloads, type Workload } from './workloads';

export interface Load {
  connections: number;
  warmUpSeconds: number;
  seconds: number;
}

export interface Figures {
  cpuMsPerRequest: number;
  requestsPerSecond: number;
  p50Ms: number;
  p99Ms: number;
  memoryMb: number;
}

/** Drives one workload through one system, and throws at the first wrong answer. */
export async function measure(system: System, workload: Workload, load: Load): Promise<Figures> {
  const { origin, pathname } = new URL(`${system.url}/chat/completions`);
  const pool = new Pool(origin, { connections: load.connections });

  const turn = () => ask(pool, pathname, workload, system.headers);

  async function drive(seconds: number) {
    const latencies: number[] = [];
    const start = performance.now();
    const connection = async () => {
      for (let sent = start; sent < start + seconds * 1000; sent = performance.now()) {
        await turn();
        latencies.push(performance.now() - sent);
      }
    };
    await Promise.all(Array.from({ length: load.connections }, connection));
    const elapsedMs = performance.now() - start;
    if (workload === workloads.tool) await system.settle?.(await turn());
    return { latencies: latencies.sort((a, b) => a - b), elapsedMs };
  }

  try {
    await drive(load.warmUpSeconds);
    const before = processUsage(system.pids);
    const { latencies, elapsedMs } = await drive(load.seconds);
    const after = processUsage(system.pids);
    const percentile = (share: number) => latencies[Math.ceil(latencies.length * share) - 1]!;
    return {
      cpuMsPerRequest: (after.cpuMs - before.cpuMs) / latencies.length,
      requestsPerSecond: (latencies.length / elapsedMs) * 1000,
      p50Ms: percentile(0.5),
      p99Ms: percentile(0.99),
      memoryMb: after.memoryMb,
    };
  } finally {
    await pool.destroy();
  }
}
