import { randomBytes } from 'node:crypto';
import {
  freePort,
  startOwnPostgres,
  startOwnRedis,
  startPostgres,
  startRedis,
  type OwnService,
  type Service,
} from '@toolgate/testing';
import { Admin } from './admin';
import { commandProcess, type Settings } from './command';
import type { Plane, Toolgate } from './toolgate';

export interface ClusterOptions {
  /** Default: 2. */
  gateways?: number;
  /** Default: 1. */
  policies?: number;
  /** For every process. */
  env?: Settings;
  /** Always start Postgres and Redis here, with Redis durable, so that the test can kill and pause them. */
  ownServices?: boolean;
  /** With `ownServices`: Postgres syncs each commit, as it does in production. */
  fsync?: boolean;
  /** A Postgres and a Redis that run already. They stop with the cluster. */
  services?: [postgres: Service, redis: Service];
  /** Gives the TOOLGATE_POLICY_URL of a gateway, such as a proxy's. Default: the policy apps in turn. */
  policyUrl?(policies: Plane[], gateway: number): string | Promise<string>;
  /** Gives the settings that a process starts with, in place of those that it would have had. */
  adjust?(env: Settings, kind: 'gateway' | 'policy', index: number): Promise<Settings>;
}

export interface Cluster extends Toolgate {
  /** `process` is there with `ownServices`. */
  postgres: Service & Partial<OwnService>;
  redis: Service & Partial<OwnService>;
}

export function clusterSecrets() {
  return {
    TOOLGATE_ADMIN_TOKEN: randomBytes(32).toString('hex'),
    TOOLGATE_INTERNAL_TOKEN: randomBytes(32).toString('hex'),
    TOOLGATE_SECRET_KEY: randomBytes(32).toString('base64'),
  };
}

/** Separate `toolgate policy` and `toolgate gateway` processes on real Postgres and Redis. */
export async function startCluster(options: ClusterOptions = {}): Promise<Cluster> {
  const [postgres, redis] = await Promise.all(
    options.services ??
      (options.ownServices
        ? [startOwnPostgres({ fsync: options.fsync }), startOwnRedis()]
        : [startPostgres(), startRedis()]),
  );
  const secrets = { ...clusterSecrets(), ...options.env };
  const planes: Plane[] = [];

  async function startPlane(kind: 'gateway' | 'policy', index: number, settings: Settings): Promise<Plane> {
    const port = await freePort();
    const url = `http://127.0.0.1:${port}`;
    const usual = { [`TOOLGATE_${kind.toUpperCase()}_PORT`]: String(port), REDIS_URL: redis.url, ...settings };
    const env = (await options.adjust?.(usual, kind, index)) ?? usual;
    const plane = { url, env, process: commandProcess(kind, { env, urls: [url] }) };
    planes.push(plane);
    await plane.process.start();
    return plane;
  }
  const several = (count: number, start: (index: number) => Promise<Plane>) =>
    Promise.all(Array.from({ length: count }, (_, index) => start(index))) as Promise<[Plane, ...Plane[]]>;

  async function stop(): Promise<void> {
    await Promise.all(planes.map(({ process }) => process.kill()));
    await Promise.all([postgres.stop(), redis.stop()]);
  }

  try {
    const policies = await several(options.policies ?? 1, (index) =>
      startPlane('policy', index, { DATABASE_URL: postgres.url, ...secrets }),
    );
    const gateways = await several(options.gateways ?? 2, async (index) =>
      startPlane('gateway', index, {
        TOOLGATE_POLICY_URL: (await options.policyUrl?.(policies, index)) ?? policies[index % policies.length]!.url,
        TOOLGATE_INTERNAL_TOKEN: secrets.TOOLGATE_INTERNAL_TOKEN,
        ...options.env,
      }),
    );
    const admin = new Admin(policies[0].url, secrets.TOOLGATE_ADMIN_TOKEN);
    const logs = () => planes.map(({ process }) => process.output).join('');
    return { gateways, policies, admin, postgres, redis, logs, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
