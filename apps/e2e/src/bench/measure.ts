import { Pool } from 'undici';
import { ask } from './ask';
import { processUsage } from './process-usage';
import type { System } from './systems';
import type { Workload } from './workloads';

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

interface Round {
  latencies: number[];
  elapsedMs: number;
  memoryMb: number;
}

/** A machine's speed drifts, so each system's time is cut into rounds, which the systems take in turn. */
const ROUNDS = 5;

/** Drives one workload through each system, and throws at the first wrong answer. */
export async function measure(systems: readonly System[], workload: Workload, load: Load): Promise<Figures[]> {
  const connections = Math.min(load.connections, workload.maxConnections ?? Infinity);
  const drive = (system: System, seconds: number) =>
    driveFor(seconds, system, system.toolgate ? workload : (workload.api?.asChat ?? workload), connections);
  for (const system of systems) await drive(system, load.warmUpSeconds);

  // What a system does between its rounds is counted too.
  const runs = systems.map((system) => ({ system, before: processUsage(system.pids), rounds: [] as Round[] }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const { system, rounds } of runs) rounds.push(await drive(system, load.seconds / ROUNDS));
  }

  return runs.map(({ system, before, rounds }) => {
    const latencies = rounds.flatMap((round) => round.latencies).sort((a, b) => a - b);
    const percentile = (share: number) => latencies[Math.ceil(latencies.length * share) - 1]!;
    return {
      cpuMsPerRequest: (processUsage(system.pids).cpuMs - before.cpuMs) / latencies.length,
      requestsPerSecond: (latencies.length / rounds.reduce((sum, { elapsedMs }) => sum + elapsedMs, 0)) * 1000,
      p50Ms: percentile(0.5),
      p99Ms: percentile(0.99),
      memoryMb: Math.max(...rounds.map(({ memoryMb }) => memoryMb)),
    };
  });
}

export async function driveFor(
  seconds: number,
  system: System,
  workload: Workload,
  connections: number,
): Promise<Round> {
  const { origin, pathname } = new URL(system.url + (workload.api?.path ?? '/chat/completions'));
  const pool = new Pool(origin, { connections });
  const latencies: number[] = [];
  const start = performance.now();
  let prompt = '';
  const connection = async () => {
    for (let sent = start; sent < start + seconds * 1000; sent = performance.now()) {
      prompt = await ask(pool, pathname, workload, system.headers);
      latencies.push(performance.now() - sent);
    }
  };
  try {
    await Promise.all(Array.from({ length: connections }, connection));
    const elapsedMs = performance.now() - start;
    if (workload.lastCall && prompt) await system.settle?.(workload.lastCall(prompt));
    return { latencies, elapsedMs, memoryMb: processUsage(system.pids).memoryMb };
  } finally {
    await pool.destroy();
  }
}
