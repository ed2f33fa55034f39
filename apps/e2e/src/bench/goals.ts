import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '@toolgate/testing';
import { agentWorkloads } from './agent-workloads';
import { measure, type Figures, type Load } from './measure';
import type { Report } from './report';
import { costBySize } from './scale/cost-by-size';
import { usageOf } from './scale/stage';
import { serveUpstream, usualShape } from './serve-upstream';
import { syncTime } from './sync-time';
import { startScript, systems, upstreamOn, type System } from './systems';
import { workloads, type Workload } from './workloads';

type Name = 'floor' | 'sdk-loop' | 'embedded' | 'clustered';

interface Bench {
  /** A system is started at its first use, and stays warm for the goals that follow. */
  system(name: Name): Promise<System>;
  /** Measures the floor and these systems in turn. Under more than one connection it prints the CPU of each. */
  compare(workload: Workload, names: Name[], load: Partial<Load>): Promise<Record<Name, Figures>>;
  report: Report;
}

/** A turn with one call waits for two commits. */
const SYNCS_PER_TURN = 2;
/** V8 gives back what starting up has left only after half a minute of rest. */
const REST_MS = 30_000;

const cpuRatio = (one: Figures, other: Figures): number => one.cpuMsPerRequest / other.cpuMsPerRequest;

function againstFloor(workload: Workload, goal: number, load: Partial<Load>, beside: Name[] = []) {
  return async ({ compare, report }: Bench): Promise<void> => {
    const { floor, embedded } = await compare(workload, [...beside, 'embedded'], load);
    report('embedded against the floor', cpuRatio(embedded, floor), '×', goal);
  };
}

/** In this order, since memory is read before any load and the small turn warms the systems up. */
export const goals = {
  async idle({ system, compare, report }) {
    await compare(workloads.tool, ['embedded', 'clustered'], { connections: 1, warmUpSeconds: 0.01, seconds: 0.01 });
    await sleep(REST_MS);
    const memoryOf = async (name: Name) => usageOf((await system(name)).toolgate!.gateways[0]).memoryMb;
    report('memory of embedded', await memoryOf('embedded'), 'MB', 350);
    report('memory of a gateway', await memoryOf('clustered'), 'MB', 130);
  },

  async tool({ compare, report }) {
    const measured = await compare(workloads.tool, ['sdk-loop', 'embedded', 'clustered'], { warmUpSeconds: 12 });
    const { floor, embedded, clustered } = measured;
    report('embedded against the floor', cpuRatio(embedded, floor), '×', 4.5);
    report('embedded against the SDK loop', cpuRatio(embedded, measured['sdk-loop']), '×', 1);
    report('clustered against the floor', cpuRatio(clustered, floor), '×', 6);
  },

  async latency({ compare, report }) {
    const load = { connections: 1, warmUpSeconds: 1, seconds: 3 };
    const { floor, embedded } = await compare(workloads.tool, ['embedded'], load);
    const syncMs = await syncTime();
    report('median time of the floor, with one connection', floor.p50Ms, 'ms');
    report('median time of embedded', embedded.p50Ms, 'ms');
    report('median time of one sync of this disk', syncMs, 'ms');
    report('time added, beside the syncs', embedded.p50Ms - floor.p50Ms - SYNCS_PER_TURN * syncMs, 'ms', 5);
  },

  plain: againstFloor(workloads.plain, 2, { seconds: 4 }),
  stream: againstFloor(workloads.stream, 1, { seconds: 4 }),
  agent: againstFloor(agentWorkloads.agent, 1.4, { warmUpSeconds: 6, seconds: 8 }, ['sdk-loop']),
  'agent-responses': againstFloor(agentWorkloads['agent-responses'], 1.5, { seconds: 8 }),
  'agent-messages': againstFloor(agentWorkloads['agent-messages'], 1.5, { seconds: 8 }),

  async size({ system, report }) {
    const ports = [await freePort(), await freePort()];
    const shape = usualShape();
    const stopMocks = await serveUpstream(ports, shape);
    const toolgate = (await system('embedded')).toolgate!;
    const sized = (full: number) => Math.ceil(full / 10);
    await costBySize({ toolgate, upstream: upstreamOn(ports), shape, sized, report }).finally(stopMocks);
  },
} satisfies Record<string, (bench: Bench) => Promise<void>>;

/** Measures what Toolgate costs with its default settings, and reports each figure beside its goal. */
export async function runGoals(names: (keyof typeof goals)[], report: Report): Promise<void> {
  const ports = [await freePort(), await freePort()];
  const mocks = await startScript('upstream', ports);
  const started = new Map<Name, System>();

  async function system(name: Name): Promise<System> {
    if (!started.has(name)) started.set(name, await systems[name](upstreamOn(ports)));
    return started.get(name)!;
  }

  async function compare(workload: Workload, others: Name[], load: Partial<Load>): Promise<Record<Name, Figures>> {
    const all: Name[] = ['floor', ...others];
    const running = await Promise.all(all.map(system));
    const figures = await measure(running, workload, { connections: 32, warmUpSeconds: 3, seconds: 6, ...load });
    if (load.connections !== 1)
      all.forEach((name, at) => report(`CPU a request: ${name}`, figures[at]!.cpuMsPerRequest, 'ms'));
    return Object.fromEntries(all.map((name, at) => [name, figures[at]])) as Record<Name, Figures>;
  }

  try {
    for (const [name, check] of Object.entries(goals)) {
      if (!names.includes(name as keyof typeof goals)) continue;
      console.log(`\n${name}`);
      await check({ system, compare, report });
    }
  } finally {
    await Promise.all([...Array.from(started.values(), (each) => each.stop()), mocks.kill()]);
  }
}
