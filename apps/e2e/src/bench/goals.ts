import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '@toolgate/testing';
import { agentWorkloads } from './agent-workloads';
import { driveFor, measure, type Figures, type Load } from './measure';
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
  /** Sends small turns to each of these that has had none, until V8 has optimised it. */
  warmUp(names: Name[]): Promise<void>;
  /** Measures the floor and these systems in turn. Under more than one connection it prints the CPU of each. */
  compare(workload: Workload, names: Name[], load: Partial<Load>): Promise<Record<Name, Figures>>;
  report: Report;
}

const CONNECTIONS = 32;
/** V8 goes on optimising for the first several thousand turns. */
const WARM_UP_SECONDS: Record<Name, number> = { floor: 5, 'sdk-loop': 20, embedded: 25, clustered: 25 };
/** A turn with one call waits for two commits. */
const SYNCS_PER_TURN = 2;
/** V8 gives back what starting up has left only after half a minute of rest. */
const REST_MS = 30_000;

const cpuRatio = (one: Figures, other: Figures): number => one.cpuMsPerRequest / other.cpuMsPerRequest;

function againstFloor(workload: Workload, goal: number, load: Partial<Load> = {}, beside: Name[] = []) {
  return async ({ compare, report }: Bench): Promise<void> => {
    const { floor, embedded } = await compare(workload, [...beside, 'embedded'], load);
    report('embedded against the floor', cpuRatio(embedded, floor), '×', goal);
  };
}

/** In this order, since memory is read before any load. */
export const goals = {
  async idle({ system, warmUp, report }) {
    const both = await Promise.all([system('embedded'), system('clustered')]);
    for (const each of both) await driveFor(0.01, each, workloads.tool, 1);
    await Promise.all([sleep(REST_MS), warmUp(['floor', 'sdk-loop'])]);
    const [embedded, gateway] = both.map(({ toolgate }) => usageOf(toolgate!.gateways[0]));
    report('memory of embedded', embedded!.memoryMb, 'MB', 350);
    report('  with all that it shares', embedded!.residentMb, 'MB');
    report('memory of a gateway', gateway!.memoryMb, 'MB', 130);
    report('  with all that it shares', gateway!.residentMb, 'MB');
  },

  async tool({ compare, report }) {
    const measured = await compare(workloads.tool, ['sdk-loop', 'embedded', 'clustered'], {
      warmUpSeconds: 0,
      seconds: 7.5,
    });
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

  plain: againstFloor(workloads.plain, 2),
  stream: againstFloor(workloads.stream, 1),
  agent: againstFloor(agentWorkloads.agent, 1.4, { warmUpSeconds: 5, seconds: 7 }, ['sdk-loop']),
  'agent-responses': againstFloor(agentWorkloads['agent-responses'], 1.5, { seconds: 6 }),
  'agent-messages': againstFloor(agentWorkloads['agent-messages'], 1.5, { seconds: 6 }),

  async size({ system, warmUp, report }) {
    await warmUp(['embedded']);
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
  const warm = new Set<Name>();

  async function system(name: Name): Promise<System> {
    if (!started.has(name)) started.set(name, await systems[name](upstreamOn(ports)));
    return started.get(name)!;
  }

  async function warmUp(some: Name[]): Promise<void> {
    for (const name of some.filter((each) => !warm.has(each))) {
      warm.add(name);
      await driveFor(WARM_UP_SECONDS[name], await system(name), workloads.tool, CONNECTIONS);
    }
  }

  async function compare(workload: Workload, others: Name[], load: Partial<Load>): Promise<Record<Name, Figures>> {
    const all: Name[] = ['floor', ...others];
    await warmUp(all);
    const running = await Promise.all(all.map(system));
    const figures = await measure(running, workload, {
      connections: CONNECTIONS,
      warmUpSeconds: 3,
      seconds: 4,
      ...load,
    });
    if (load.connections !== 1)
      all.forEach((name, at) => report(`CPU a request: ${name}`, figures[at]!.cpuMsPerRequest, 'ms'));
    return Object.fromEntries(all.map((name, at) => [name, figures[at]])) as Record<Name, Figures>;
  }

  try {
    for (const [name, check] of Object.entries(goals)) {
      if (!names.includes(name as keyof typeof goals)) continue;
      console.log(`\n${name}`);
      await check({ system, warmUp, compare, report });
    }
  } finally {
    await Promise.all([...Array.from(started.values(), (each) => each.stop()), mocks.kill()]);
  }
}
