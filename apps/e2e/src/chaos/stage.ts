import { ok } from 'node:assert';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import {
  eventually,
  freePort,
  ServerProcess,
  startOwnPostgres,
  startPgBouncer,
  startSentinel,
  temporaryFolder,
  type SentinelGroup,
} from '@toolgate/testing';
import pg from 'pg';
import { Admin, startCluster, type Cluster, type Settings } from '../harness';
import { Link } from '../harness/link';
import { Accounts } from './accounts';
import type { Draw } from './draw';
import { USERS } from './plans';
import { startProvider, type Provider } from './provider';
import { linkRedis } from './redis-links';
import { createTenant, TENANTS, type ChaosTenant } from './tenants';

export const MAX_AGE_MS = 3000;
export const LEASE_MS = 3000;
const REDIS_DOWN_AFTER_MS = 2000;

/** Shorter than the defaults, so that a pause of a few seconds outlasts each of them. */
const SETTINGS: Settings = {
  TOOLGATE_POLICY_MAX_AGE_SECONDS: String(MAX_AGE_MS / 1000),
  TOOLGATE_LEASE_SECONDS: String(LEASE_MS / 1000),
  TOOLGATE_CALL_TIMEOUT_SECONDS: '2',
  TOOLGATE_DISCOVERY_TIMEOUT_SECONDS: '2',
  TOOLGATE_DATABASE_TIMEOUT_SECONDS: '2',
  TOOLGATE_LOG_LEVEL: 'warn',
};

export interface Stage {
  cluster: Cluster;
  postgres: ServerProcess;
  pgbouncer: ServerProcess;
  redis: SentinelGroup;
  desk: ServerProcess;
  ledgerPath: string;
  provider: Provider;
  accounts: Accounts;
  tenants: ChaosTenant[];
  /** By replica: each gateway's links to the policy apps and to Redis, and each policy app's to PgBouncer and Redis. */
  links: { desk: Link; gateways: { policies: Link[]; redis: Link[] }[]; policies: { postgres: Link; redis: Link[] }[] };
  /** The admin API of each policy app in turn. Default: with the admin token. */
  admin(token?: string): Admin;
  stop(): Promise<void>;
}

/** Two gateways, two policy apps, Postgres behind PgBouncer, Redis under Sentinel, and the servers that they call. */
export async function startStage(draw: Draw): Promise<Stage> {
  const folder = temporaryFolder('chaos');
  const ledgerPath = join(folder.path, 'ledger.jsonl');
  const port = await freePort();
  const links: Stage['links'] = { desk: await Link.to(`http://127.0.0.1:${port}/mcp`), gateways: [], policies: [] };
  const vault = new URL('/vault', links.desk.url).href;
  const [postgres, redis, provider, accounts] = await Promise.all([
    startOwnPostgres(),
    startSentinel({ downAfterMs: REDIS_DOWN_AFTER_MS }),
    startProvider(draw),
    Accounts.start(vault),
  ]);
  await moveToTokyo(postgres.url);
  const pgbouncer = await startPgBouncer(`${postgres.url}?schema=toolgate`);
  const desk = new ServerProcess({
    command: process.execPath,
    args: [fileURLToPath(new URL('desk.process.js', import.meta.url)), String(port), ledgerPath, accounts.server.url],
    ready: (output) => ok(output.includes('Listening')),
  });

  const [cluster] = await Promise.all([
    startCluster({
      policies: 2,
      services: [pgbouncer, redis],
      env: SETTINGS,
      policyUrl: (policies) => policies.map(({ url }) => url).join(),
      async adjust(env, kind, index) {
        const toRedis = await linkRedis(redis);
        const REDIS_URL = toRedis[0].url;
        if (kind === 'policy') {
          const toPostgres = await Link.to(env.DATABASE_URL!);
          links.policies[index] = { postgres: toPostgres, redis: toRedis };
          return { ...env, REDIS_URL, DATABASE_URL: toPostgres.url };
        }
        const policies = await Promise.all(env.TOOLGATE_POLICY_URL!.split(',').map((url) => Link.to(url)));
        links.gateways[index] = { policies, redis: toRedis };
        return { ...env, REDIS_URL, TOOLGATE_POLICY_URL: policies.map(({ url }) => url).join() };
      },
    }),
    desk.start(),
  ]);
  const tenants: ChaosTenant[] = [];
  for (const name of TENANTS) {
    const servers = { model: provider.url, desk: links.desk.url, vault };
    const tenant = await eventually(() => createTenant(cluster.admin, name, servers));
    for (const user of USERS) await eventually(() => accounts.connect(cluster.gateways[0].url, tenant, user));
    tenants.push(tenant);
  }

  let adminRequests = 0;
  return {
    ...{ cluster, redis, desk, ledgerPath, provider, accounts, tenants, links },
    postgres: postgres.process,
    pgbouncer: pgbouncer.process,
    admin: (token = cluster.admin.token) => new Admin(cluster.policies[adminRequests++ % 2]!.url, token),
    async stop() {
      await Promise.all([cluster.stop(), desk.kill(), provider.stop(), accounts.server.stop()]);
      const planes = [...links.gateways, ...links.policies];
      for (const link of [links.desk, ...planes.flatMap((plane) => Object.values(plane).flat())]) link.close();
      await Promise.all([postgres.stop(), folder.remove()]);
    },
  };
}

/** Leases, windows and expiries must hold in a database whose zone is not UTC. */
async function moveToTokyo(url: string): Promise<void> {
  const client = new pg.Client(url);
  await client.connect();
  await client.query(`ALTER DATABASE postgres SET timezone = 'Asia/Tokyo'`).finally(() => client.end());
}
