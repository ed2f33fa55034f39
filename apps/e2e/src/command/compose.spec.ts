import { ok } from 'node:assert';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  describeWithServices,
  eventually,
  freePort,
  ServerProcess,
  startModel,
  startOwnPostgres,
  temporaryFolder,
} from '@toolgate/testing';
import { Redis } from 'ioredis';
import OpenAI from 'openai';
import pg from 'pg';
import { parse } from 'yaml';
import { Admin, clusterSecrets, commandProcess, ROOT, runProgram } from '../harness';

interface ComposeService {
  command: string[];
  environment: Record<string, string>;
  healthcheck: { test: string[] };
}

/** The compose file's services, with its variables filled in and each container's address moved to loopback. */
function readServices(variables: Record<string, string>, ports: Record<string, number | string>) {
  const text = readFileSync(join(ROOT, 'docker-compose.yml'), 'utf8')
    .replace(/\$\{(\w+):([-?])([^}]*)\}/g, (_, name, kind, fallback) => {
      ok(kind === '-' || variables[name], `${name} is required`);
      return variables[name] ?? (fallback || "''");
    })
    .replace(/\b(postgres|redis|policy|gateway-1):(\d{4})\b/g, '127.0.0.1:$2')
    .replace(/\b(5432|6379|8080|8081)\b/g, (port) => String(ports[port]));
  return parse(text, { merge: true }).services as Record<string, ComposeService>;
}

describeWithServices(
  'the commands and settings of the compose file, as plain processes',
  () => {
    const stops: (() => unknown)[] = [];
    afterAll(async () => {
      for (const stop of stops.reverse()) await stop();
    });

    async function run(server: ServerProcess, { healthcheck, environment }: ComposeService): Promise<void> {
      stops.push(() => server.kill());
      await server.start();
      const check = () => runProgram(healthcheck.test.slice(1), { env: environment });
      await eventually(async () => expect(await check()).toMatchObject({ code: 0 }));
    }

    it('serve a completion on both gateways, and in one process with `start`', async () => {
      const [postgres, model, folder] = [
        await startOwnPostgres(),
        await startModel({ script: () => ({ text: 'Hello.' }) }),
        temporaryFolder('compose'),
      ];
      stops.push(
        folder.remove,
        () => postgres.stop(),
        () => model.stop(),
      );
      const variables = {
        ...clusterSecrets(),
        POSTGRES_PASSWORD: 'postgres-password',
        REDIS_PASSWORD: 'redis-password',
        OPENAI_BASE_URL: model.url,
      };
      const ports = { 5432: new URL(postgres.url).port, 6379: await freePort(), 8080: 8080, 8081: await freePort() };
      const { postgres: database, redis, policy } = readServices(variables, ports);

      // What the Postgres image does with its settings.
      const { POSTGRES_USER: user, POSTGRES_PASSWORD: password } = database!.environment;
      const client = new pg.Client(postgres.url);
      await client.connect();
      await client.query(`CREATE USER ${user} PASSWORD '${password}'`);
      await client.query(`CREATE DATABASE ${user} OWNER ${user}`).finally(() => client.end());

      const [command, ...args] = [...redis!.command, '--bind', '127.0.0.1', '--port', String(ports[6379])];
      await run(new ServerProcess({ command: command!, args, cwd: folder.path, ready: () => true }), redis!);
      const settings = new Redis(policy!.environment.REDIS_URL!);
      stops.push(() => settings.disconnect());
      expect(await settings.config('GET', 'appendfsync')).toEqual(['appendfsync', 'always']);

      const policyEnv = { ...policy!.environment, TOOLGATE_POLICY_PORT: String(ports[8081]) };
      await run(commandProcess(policy!.command[0]!, { env: policyEnv, urls: [] }), policy!);
      const admin = new Admin(`http://127.0.0.1:${ports[8081]}`, variables.TOOLGATE_ADMIN_TOKEN);
      const { key } = await admin.post('/tenants/default/keys', { name: 'app' });

      for (const name of ['gateway-1', 'gateway-2', 'both planes']) {
        const port = String(await freePort());
        const services = readServices(variables, { ...ports, 8080: port });
        const service = services[name] ?? {
          ...services['gateway-1']!,
          command: ['start'],
          environment: policy!.environment,
        };
        const env = { ...service.environment, TOOLGATE_GATEWAY_PORT: port, TOOLGATE_POLICY_PORT: '0' };
        const server = commandProcess(service.command[0]!, { env, urls: [], cwd: folder.path });
        await run(server, service);
        const openai = new OpenAI({ baseURL: `http://127.0.0.1:${port}/v1`, apiKey: key, maxRetries: 0 });
        const reply = await openai.chat.completions.create({
          model: 'any',
          messages: [{ role: 'user', content: 'Hi' }],
        });
        expect(reply.choices[0]!.message.content).toBe('Hello.');
        expect(await server.stop()).toBe(0);
        expect((await runProgram(service.healthcheck.test.slice(1))).code).toBe(1);
      }
    }, 180_000);
  },
  { own: true },
);
