import { ok } from 'node:assert';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { eventually, freePort, ServerProcess, startModel, temporaryFolder } from '@toolgate/testing';
import { Admin, startCluster, type Cluster, type Settings, type Tenant } from '../harness';
import { Link } from '../harness/link';
import type { Draw } from './draw';
import type { CallArguments } from './ledger';

export const MAX_AGE_MS = 3000;
export const LEASE_MS = 3000;
const TENANTS = ['north', 'east', 'south', 'west'];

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
  desk: ServerProcess;
  ledgerPath: string;
  tenants: Tenant[];
  /** By replica: each gateway's links to the policy apps and to Redis, and each policy app's to Postgres and Redis. */
  links: { desk: Link; gateways: { policies: Link[]; redis: Link }[]; policies: { postgres: Link; redis: Link }[] };
  /** Every call of `purge` that the model asked for. */
  purgesAsked: CallArguments[];
  /** The admin API of each policy app in turn. */
  admin(): Admin;
  stop(): Promise<void>;
}

/** Two gateways, two policy apps, Postgres, Redis and an MCP server. Every tenant has the same model and server. */
export async function startStage(draw: Draw): Promise<Stage> {
  const folder = temporaryFolder('chaos');
  const ledgerPath = join(folder.path, 'ledger.jsonl');
  const port = await freePort();
  const desk = new ServerProcess({
    command: process.execPath,
    args: [fileURLToPath(new URL('desk.process.js', import.meta.url)), String(port), ledgerPath],
    ready: (output) => ok(output.includes('Listening')),
  });
  const links: Stage['links'] = { desk: await Link.to(`http://127.0.0.1:${port}/mcp`), gateways: [], policies: [] };
  const purgesAsked: CallArguments[] = [];

  const [cluster, model] = await Promise.all([
    startCluster({
      policies: 2,
      ownServices: true,
      env: SETTINGS,
      policyUrl: (policies) => policies.map(({ url }) => url).join(),
      async adjust(env, kind, index) {
        const redis = await Link.to(env.REDIS_URL!);
        if (kind === 'policy') {
          const postgres = await Link.to(env.DATABASE_URL!);
          links.policies[index] = { postgres, redis };
          return { ...env, REDIS_URL: redis.url, DATABASE_URL: postgres.url };
        }
        const policies = await Promise.all(env.TOOLGATE_POLICY_URL!.split(',').map((url) => Link.to(url)));
        links.gateways[index] = { policies, redis };
        return { ...env, REDIS_URL: redis.url, TOOLGATE_POLICY_URL: policies.map(({ url }) => url).join() };
      },
    }),
    startTurnModel(draw, purgesAsked),
    desk.start(),
  ]);
  const tenants = await Promise.all(
    TENANTS.map((name) =>
      eventually(() =>
        cluster.admin.createTenant({
          name,
          providers: { model: { kind: 'openai', base_url: model.url, api_key: `key-of-${name}`, models: ['*'] } },
          sources: { desk: { url: links.desk.url, headers: { 'x-account': `account-of-${name}` } } },
          rules: [{ name: 'refunds', tools: ['desk/refund'], effect: 'approve' }],
        }),
      ),
    ),
  );

  let adminRequests = 0;
  return {
    ...{ cluster, desk, ledgerPath, tenants, links, purgesAsked },
    admin: () => new Admin(cluster.policies[adminRequests++ % 2]!.url, cluster.admin.token),
    async stop() {
      await Promise.all([cluster.stop(), desk.kill(), model.stop()]);
      const planes = [...links.gateways, ...links.policies];
      for (const link of [links.desk, ...planes.flatMap((plane) => Object.values(plane).flat())]) link.close();
      await folder.remove();
    },
  };
}

/** Asked "TURN TOOL TOOL…", it calls one tool a round, offered or not, and then repeats the results. */
async function startTurnModel(draw: Draw, purgesAsked: CallArguments[]) {
  let requests = 0;
  const model = await startModel({
    script({ body, headers, round, results }) {
      model.requests.length = 0;
      const tenant = String(headers.authorization).replace('Bearer key-of-', '');
      const [turn = '', ...tools] = (body as { messages: [{ content: string }] }).messages[0].content.split(' ');
      const fault = draw('model', requests++) < 0.005 ? 'reset' : undefined;
      const tool = tools[round];
      if (!tool) return { text: [`<${tenant} ${turn}>`, ...results], fault };
      const args = { tenant, turn, step: round, asked_at: Date.now() };
      if (tool === 'purge') purgesAsked.push(args);
      return { calls: [{ name: `desk__${tool}`, arguments: args }], fault };
    },
  });
  return model;
}
