import { notEqual } from 'node:assert';
import { spawnSync } from 'node:child_process';
import { eventually, type SentinelGroup, type ServerProcess } from '@toolgate/testing';
import type { Link, Loss } from '../harness/link';
import { LEASE_MS, MAX_AGE_MS, type Stage } from './stage';

export interface Fault {
  name: string;
  /** It lasts at least this long, and until a request made during it has its answer. */
  leastMs: number;
  /** Whether it may keep a gateway from hearing of an edit. */
  cutsOff: boolean;
  /** The gateway to ask meanwhile. */
  gateway: number;
  /** Resolves to what ends the fault, which in turn tells whether the fault was seen to take hold. */
  begin(): Promise<() => Promise<boolean>>;
}

/** One of each kind, for the gateway and the policy app with this index. */
export function faultsOf({ cluster, postgres, pgbouncer, redis, desk, links }: Stage, replica: number): Fault[] {
  const gateway = cluster.gateways[replica]!.process;
  const policy = cluster.policies[replica]!.process;
  const own = links.gateways[replica]!;
  const n = replica + 1;
  const fault = (name: string, begin: Fault['begin'], more: Partial<Fault> = {}): Fault => ({
    ...{ name, begin, leastMs: 300, cutsOff: true, gateway: replica },
    ...more,
  });
  const elsewhere = { gateway: 1 - replica, cutsOff: false };
  const allLinks = [...links.gateways, ...links.policies].flatMap((plane): Link[] => Object.values(plane).flat());

  return [
    fault(`kill gateway ${n}`, kill(gateway), elsewhere),
    fault(`pause gateway ${n}`, pause(gateway), { ...elsewhere, leastMs: LEASE_MS + 500 }),
    fault(`kill policy app ${n}`, kill(policy)),
    fault(`pause policy app ${n}`, pause(policy), { leastMs: 2500 }),
    fault('kill both policy apps', kill(...cluster.policies.map(({ process }) => process))),
    fault('kill Postgres', kill(postgres)),
    fault('pause Postgres', pause(postgres)),
    fault('kill PgBouncer', kill(pgbouncer)),
    fault('kill the Redis primary', failOver(redis, kill)),
    fault('pause the Redis primary', failOver(redis, pause)),
    fault('kill both Redis servers', kill(...redis.servers.map(({ process }) => process))),
    fault('kill the MCP server', kill(desk), { cutsOff: false }),
    fault('pause the MCP server', pause(desk), { cutsOff: false }),
    fault(
      `cut gateway ${n} off from policy`,
      lose(
        ...own.redis.slice(1).map((link): [Link, Loss] => [link, 'notices']),
        ...own.policies.map((link): [Link, Loss] => [link, 'everything']),
      ),
      { leastMs: MAX_AGE_MS + 2000 },
    ),
    fault('cut every connection', () => {
      const cut = [links.desk, ...allLinks].reduce((sum, link) => sum + link.cut(), 0);
      return Promise.resolve(() => Promise.resolve(cut > 0));
    }),
  ];
}

function kill(...servers: ServerProcess[]): Fault['begin'] {
  return async () => {
    const pids = servers.map(({ pid }) => pid);
    await Promise.all(servers.map((server) => server.kill()));
    const gone = pids.every((pid) => pid !== undefined && stateOf(pid) === '');
    // As a supervisor would. A policy app exits if it loses Postgres while it starts.
    const start = (server: ServerProcess): Promise<void> => eventually(() => server.start(), { timeoutMs: 120_000 });
    return () => Promise.all(servers.map(start)).then(() => gone);
  };
}

function pause(server: ServerProcess): Fault['begin'] {
  return () => {
    server.pause();
    return Promise.resolve(() => {
      const stopped = stateOf(server.pid) === 'T';
      server.resume();
      return Promise.resolve(stopped);
    });
  };
}

/** The old primary returns only after Sentinel has promoted the replica, and then takes writes until it is told. */
function failOver(redis: SentinelGroup, strike: (server: ServerProcess) => Fault['begin']): Fault['begin'] {
  return async () => {
    const old = await redis.settled();
    const end = await strike(old.process)();
    return async () => {
      await eventually(async () => notEqual(await redis.primary(), old), { timeoutMs: 120_000 });
      return end();
    };
  };
}

function lose(...losses: [Link, Loss][]): Fault['begin'] {
  return () => {
    for (const [link, loss] of losses) link.lose(loss);
    return Promise.resolve(() => Promise.resolve(losses.reduce((sum, [link]) => sum + link.mend(), 0) > 0));
  };
}

/** The kernel's word: `T` for a stopped process, and nothing for one that is gone. */
function stateOf(pid: number | undefined): string {
  return spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' })
    .stdout.trim()
    .slice(0, 1);
}
