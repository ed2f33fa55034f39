import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import type { Environment, Role } from '@toolgate/contracts';
import { Egress } from '@toolgate/egress';
import { seedDataFolder, startPostgres, startRedis } from '@toolgate/testing';
import { Database } from '../platform/database/database';
import { openPolicy } from './open-policy';
import { listen, type RunningPolicy } from './start-policy';

// As in a serving process. Otherwise each test file spends seconds optimising an embedded database that it hardly uses.
setFlagsFromString('--wasm-tiering-budget=100000000');

export interface Answer {
  status: number;
  headers: Headers;
  text: string;
  body: any;
}

/** `path` is under /admin/v1. A string body is sent as it is. */
export type AdminFetch = (method: string, path: string, body?: unknown, headers?: object) => Promise<Answer>;

export interface TestPolicy extends RunningPolicy {
  app: NestFastifyApplication;
  database: Database;
  /** Pass it to `startTestPolicy` for a second replica on the same Postgres and Redis. */
  env: Record<string, string>;
  admin: AdminFetch;
  withToken(token: string): AdminFetch;
  /** A new tenant that may reach loopback. Returns its name. */
  tenant(settings?: object): Promise<string>;
  /** A new member with one grant. */
  member(tenant: string, role: Role, name?: string, groups?: string[]): Promise<AdminFetch>;
}

export interface TestPolicyOptions {
  /** Real Postgres and Redis, in place of the embedded database. */
  services?: boolean;
  env?: Environment;
  dataDir?: string;
  egress?: Egress;
}

/** No test asks a real name server. */
async function resolveOffline(host: string): Promise<string[]> {
  if (host === 'localhost') return ['127.0.0.1'];
  throw Object.assign(new Error('no such host'), { code: 'ENOTFOUND' });
}

export const newSecretKey = (): string => randomBytes(32).toString('base64');

export async function newDataDir(): Promise<string> {
  const dataDir = mkdtempSync(join(tmpdir(), 'toolgate-policy-'));
  await seedDataFolder(dataDir);
  return dataDir;
}

export async function startTestPolicy(options: TestPolicyOptions = {}): Promise<TestPolicy> {
  const services = options.services ? await Promise.all([startPostgres(), startRedis()]) : undefined;
  const env: Record<string, string> = {
    TOOLGATE_POLICY_PORT: '0',
    TOOLGATE_LOG_LEVEL: process.env.TOOLGATE_LOG_LEVEL ?? 'silent',
    TOOLGATE_ADMIN_TOKEN: 'test-admin-token',
    TOOLGATE_INTERNAL_TOKEN: 'test-internal-token',
    TOOLGATE_SECRET_KEY: newSecretKey(),
    TOOLGATE_DATABASE_TIMEOUT_SECONDS: '30',
    ...(services && { DATABASE_URL: services[0].url, REDIS_URL: services[1].url }),
    ...options.env,
  };
  const egress = options.egress ?? new Egress({ resolve: resolveOffline });
  const ownDir = env.DATABASE_URL || options.dataDir ? undefined : await newDataDir();
  const cleanUp = async () => {
    await Promise.all(services?.map((service) => service.stop()) ?? []);
    if (ownDir) rmSync(ownDir, { recursive: true, force: true });
  };
  try {
    const opened = await openPolicy({ env, dataDir: options.dataDir ?? ownDir, egress });
    const running = await listen(opened);
    return {
      ...running,
      ...adminClient(running.url, env.TOOLGATE_ADMIN_TOKEN!.split(',')[0]!),
      app: opened.app,
      database: opened.app.get(Database),
      env,
      close: () => running.close().finally(cleanUp),
    };
  } catch (error) {
    await cleanUp();
    throw error;
  }
}

const shared = new Map<boolean, Promise<TestPolicy>>();

/** A policy app with default settings, for cases that keep to tenants of their own and leave it running. */
export function sharedTestPolicy(services = false): Promise<TestPolicy> {
  if (!shared.has(services)) shared.set(services, startTestPolicy({ services }));
  return shared.get(services)!;
}

export async function closeSharedPolicies(): Promise<void> {
  for (const policy of shared.values()) await (await policy).close();
}

function adminClient(url: string, adminToken: string): Pick<TestPolicy, 'admin' | 'withToken' | 'tenant' | 'member'> {
  const withToken =
    (token: string): AdminFetch =>
    async (method, path, body, headers) => {
      const response = await fetch(`${url}/admin/v1${path}`, {
        method,
        headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', ...headers },
        body: typeof body === 'string' ? body : JSON.stringify(body),
        redirect: 'manual',
      });
      const text = await response.text();
      const isJson = /^application\/json(;|$)/.test(response.headers.get('content-type') ?? '') && text !== '';
      return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
    };
  const admin = withToken(adminToken);
  const must: AdminFetch = async (...request) => {
    const answer = await admin(...request);
    if (answer.status >= 300) throw new Error(`${request[0]} ${request[1]}: ${answer.text}`);
    return answer;
  };
  return {
    admin,
    withToken,
    async tenant(settings) {
      const name = `t${randomBytes(6).toString('hex')}`;
      await must('PUT', `/tenants/${name}`, { egress: ['127.0.0.0/8'], ...settings });
      return name;
    },
    async member(tenant, role, name = `${role}-${randomBytes(3).toString('hex')}`, groups) {
      return withToken((await must('POST', '/members', { name, grants: [{ tenant, role }], groups })).body.token);
    },
  };
}
