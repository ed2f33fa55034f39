import { equal, ok } from 'node:assert';
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { eventually, freePort, ServerProcess, startTokenIssuer } from '@toolgate/testing';
import { startCluster, startEmbedded, type Tenant, type Toolgate } from '../harness';
import { AGENT } from './agent-turn';
import { LABEL } from './workloads';

export interface Upstream {
  modelUrl: string;
  mcpUrl: string;
}

export interface System {
  /** The base URL, ending in /v1. */
  url: string;
  headers: (prompt: string) => Record<string, string>;
  /** The processes whose CPU and memory count, with their children. */
  pids: number[];
  /** Resolves once the work that trails the turn whose last call had this id is done. */
  settle?(id: string): Promise<void>;
  /** Absent for a system that speaks only Chat Completions. */
  toolgate?: Toolgate;
  stop(): Promise<unknown>;
}

export async function startScript(name: string, args: (string | number)[]): Promise<ServerProcess> {
  const script = new ServerProcess({
    command: process.execPath,
    args: [join(import.meta.dirname, `${name}.process.js`), ...args.map(String)],
    ready: (output) => ok(output.includes('listening')),
  });
  await script.start();
  return script;
}

async function baseline(name: string, { modelUrl, mcpUrl }: Upstream): Promise<System> {
  const port = await freePort();
  const script = await startScript(name, [port, modelUrl, mcpUrl]);
  return { url: `http://127.0.0.1:${port}/v1`, headers: () => ({}), pids: [script.pid!], stop: () => script.kill() };
}

export const upstreamOn = ([modelPort, mcpPort]: readonly (string | number)[]): Upstream => ({
  modelUrl: `http://127.0.0.1:${modelPort}/v1`,
  mcpUrl: `http://127.0.0.1:${mcpPort}/mcp`,
});

/** With the key check, the argument check, a CEL rule, the write-ahead audit and the masking of a provider's key all at work. */
export const governedTenant = (
  { admin }: Toolgate,
  { modelUrl, mcpUrl }: Upstream,
  more: object[] = [],
): Promise<Tenant> =>
  admin.createTenant({
    providers: { model: { kind: 'openai', base_url: modelUrl, api_key: `sk-${randomBytes(24).toString('hex')}` } },
    sources: { [LABEL]: { url: mcpUrl }, [AGENT.label]: { url: `${mcpUrl}/${AGENT.label}` } },
    rules: [
      {
        name: 'no-internal',
        tools: [`${LABEL}/*`, `${AGENT.label}/*`],
        when: 'args.id.startsWith("internal-")',
        effect: 'deny',
      },
      ...more,
    ],
  });

/** A limit that counts every call of the benchmark in one total, and is never reached. */
export const DAILY_CAP = {
  name: 'daily-cap',
  tools: [`${LABEL}/*`],
  effect: 'deny',
  limit: { sum: 'size(args.id) * 0.01', per: 'key.name', window_seconds: 86_400, max: 1e12 },
};

/** A token of the usual kind and size, whose issuer's keys the gateway has fetched. */
async function userToken({ admin, gateways }: Toolgate, tenant: Tenant): Promise<string> {
  const issuer = await startTokenIssuer();
  try {
    await issuer.rotate({ alg: 'RS256', withdraw: true });
    await admin.put(`${tenant.path}/issuers/company`, issuer.settings);
    const profile = { name: 'Ada Example', email: 'ada@example.com', groups: ['everyone', 'support', 'emea'] };
    const token = await issuer.sign({ ...profile, scope: 'openid profile', exp: Date.now() / 1000 + 86_400 });
    const lookUp = () => fetch(`${gateways[0].url}/v1/runs/none`, { headers: { 'x-api-key': token } });
    await eventually(async () => equal((await lookUp()).status, 404));
    return token;
  } finally {
    await issuer.stop();
  }
}

async function governed(
  toolgate: Toolgate,
  upstream: Upstream,
  { keyed = false, jwt = false, budget = false, rules = [] as object[], services = [] as ServerProcess[] } = {},
): Promise<System> {
  const tenant = await governedTenant(toolgate, upstream, rules);
  if (budget) {
    await toolgate.admin.put(`${tenant.path}/prices/mock`, { models: ['mock'], input: 3, output: 15 });
    await toolgate.admin.put(`${tenant.path}/budgets/monthly`, { per: 'key', max_usd: 1000 });
  }
  const authorization = `Bearer ${jwt ? await userToken(toolgate, tenant) : tenant.key}`;
  const processes = [...toolgate.gateways, ...toolgate.policies].map(({ process }) => process);
  return {
    url: `${toolgate.gateways[0].url}/v1`,
    headers: (prompt) => ({ authorization, ...(keyed && { 'idempotency-key': prompt }) }),
    pids: [...new Set([...processes, ...services].map(({ pid }) => pid!))],
    settle: (id) =>
      eventually(async () => {
        const newest = await tenant.calls({ limit: '64' });
        equal(newest.find((call) => call.arguments.id === id)?.outcome, 'ok', `${id} is not in the log`);
      }),
    toolgate,
    stop: toolgate.stop,
  };
}

async function clustered(upstream: Upstream, budget: boolean): Promise<System> {
  const cluster = await startCluster({ gateways: 1, ownServices: true, fsync: true });
  return governed(cluster, upstream, { budget, services: [cluster.postgres.process!, cluster.redis.process!] });
}

export const systems = {
  floor: (upstream) => baseline('floor', upstream),
  'sdk-loop': (upstream) => baseline('sdk-loop', upstream),
  embedded: async (upstream) => governed(await startEmbedded(), upstream),
  keyed: async (upstream) => governed(await startEmbedded(), upstream, { keyed: true }),
  jwt: async (upstream) => governed(await startEmbedded(), upstream, { jwt: true }),
  limit: async (upstream) => governed(await startEmbedded(), upstream, { rules: [DAILY_CAP] }),
  budget: async (upstream) => governed(await startEmbedded(), upstream, { budget: true }),
  clustered: (upstream) => clustered(upstream, false),
  'clustered-budget': (upstream) => clustered(upstream, true),
} satisfies Record<string, (upstream: Upstream) => Promise<System>>;
