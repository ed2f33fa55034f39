import { Pool } from 'undici';
import type { Tenant } from '../../harness';
import { ask } from '../ask';
import { workloads, type Workload } from '../workloads';
import { bearer, repeat, usageOf, type Stage } from './stage';

interface Turns {
  count: number;
  /** They take turns. */
  tenants: readonly Tenant[];
  workload?: Workload;
  connections?: number;
}

/** Sends tool turns, checks each answer, and gives the CPU of the gateway's process in ms a turn. */
export async function runTurns({ toolgate }: Stage, turns: Turns): Promise<number> {
  const { count, tenants, workload = workloads.tool, connections = 32 } = turns;
  const [gateway] = toolgate.gateways;
  const pool = new Pool(gateway.url, { connections });
  const before = usageOf(gateway).cpuMs;
  await repeat(count, connections, (index) =>
    ask(pool, '/v1/chat/completions', workload, () => bearer(tenants[index % tenants.length]!)),
  ).finally(() => pool.destroy());
  return (usageOf(gateway).cpuMs - before) / count;
}
