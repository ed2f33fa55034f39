import { once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { eventually } from '@toolgate/testing';
import { logger } from '../policy-link.fixture';
import { PolicyClient } from './policy-client';

type Behaviour = (response: ServerResponse, operation: string) => unknown;
const RESULTS: Record<string, unknown> = { changes: { revision: 1, tenants: [] }, commit: { state: 'committed' } };
const answer =
  (status: number, body: unknown): Behaviour =>
  (response) =>
    response.writeHead(status).end(JSON.stringify(body));
const healthy: Behaviour = (response, operation) =>
  answer(200, { result: RESULTS[operation] ?? null })(response, operation);
const cut: Behaviour = (response) => response.destroy();
const silent: Behaviour = () => undefined;

const scope = { tenant: 'acme', key: 'app', user: null };
const spending = { scope, lease: null, entries: [], events: [], spend: ['apr_1'], calls: null, release: null };
const unavailable = { code: 'policy_unavailable', status: 503 };

interface Replica {
  server: Server;
  behave: Behaviour;
  seen: string[];
}
let replicas: Replica[];
let client: PolicyClient;

async function connect(...behaviours: Behaviour[]): Promise<void> {
  replicas = behaviours.map((behave) => {
    const replica: Replica = { behave, seen: [], server: createServer().listen(0, '127.0.0.1') };
    replica.server.on('request', (request, response) => {
      const operation = request.url!.split('/').at(-1)!;
      replica.seen.push(operation);
      (request.headers.authorization === 'Bearer token' ? replica.behave : answer(401, {}))(response, operation);
    });
    return replica;
  });
  await Promise.all(replicas.map(({ server }) => once(server, 'listening')));
  const urls = replicas.map(({ server }) => `http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
  client = new PolicyClient(urls, 'token', logger);
}

afterEach(async () => {
  await client.close();
  for (const { server } of replicas) server.close().closeAllConnections();
});

it.each([
  ['cuts the connection', cut],
  ['never answers', silent],
  ['has lost its database', answer(503, { error: { code: 'policy_unavailable', message: 'x' } })],
  ['is replaced by a proxy page', (response: ServerResponse) => response.writeHead(502).end('<html>')],
])('reads from the next replica when one %s, and then passes it over', async (_, behave) => {
  await connect(behave, healthy);
  expect(await client.feed.changes({ since: null })).toEqual(RESULTS.changes);
  for (let i = 0; i < 4; i++) await client.runs.commit(spending);
  expect(replicas[0]!.seen).toEqual(['changes']);
});

it('goes on using a replica that fails one operation', async () => {
  await connect(answer(500, { error: { code: 'internal_error', message: 'x' } }));
  for (let i = 0; i < 2; i++) await expect(client.feed.snapshot({ key_hash: 'a' })).rejects.toMatchObject(unavailable);
  expect(replicas[0]!.seen).toEqual(['snapshot', 'snapshot']);
});

it("sends a tenant's commits together, gives each its own answer, and repeats them but for a spend", async () => {
  const failure = (code: string) => ({ error: { code, message: 'x' } });
  const answers = [{ result: { state: 'fenced' } }, failure('conflict'), failure('internal_error')];
  await connect(cut, answer(200, { result: answers }));
  const commit = (spend: string[]) => client.runs.commit({ ...spending, spend }).catch(({ code }) => code);
  expect(await Promise.all([[], [], []].map(commit))).toEqual([{ state: 'fenced' }, 'conflict', 'policy_unavailable']);
  expect(replicas.map(({ seen }) => seen)).toEqual([['each'], ['each']]);

  await client.close();
  for (const { server } of replicas) server.close().closeAllConnections();
  await connect(cut, healthy);
  expect(await Promise.all([['apr_1'], ['apr_2']].map(commit))).toEqual(['policy_unavailable', 'policy_unavailable']);
  expect(replicas.map(({ seen }) => seen)).toEqual([['each'], []]);
});

it('never repeats a spend that may have run', async () => {
  await connect(cut, healthy);
  await expect(client.runs.commit(spending)).rejects.toMatchObject(unavailable);
  expect(replicas.map(({ seen }) => seen)).toEqual([['commit'], []]);
});

it('moves a spend on from replicas that cannot have run it', async () => {
  await connect(healthy, answer(401, {}), healthy);
  await once(replicas[0]!.server.close(), 'close');
  expect(await client.runs.commit(spending)).toEqual({ state: 'committed' });
});

it('sends no operation while all are down, and the first one after they return', async () => {
  await connect(cut);
  await expect(client.feed.changes({ since: null })).rejects.toMatchObject(unavailable);
  await expect(client.runs.commit(spending)).rejects.toMatchObject(unavailable);
  expect(replicas[0]!.seen).not.toContain('commit');
  replicas[0]!.behave = healthy;
  expect(await client.runs.commit(spending)).toEqual({ state: 'committed' });
});

it('turns to a replica that returned unnoticed when the other one stops', async () => {
  await connect(cut, healthy);
  await client.runs.commit({ ...spending, spend: [] });
  replicas[0]!.behave = healthy;
  replicas[1]!.behave = answer(401, {});
  expect(await client.runs.commit(spending)).toEqual({ state: 'committed' });
});

it('takes a replica back once a poll finds it well', async () => {
  await connect(cut, healthy);
  await client.feed.changes({ since: null });
  replicas[0]!.behave = healthy;
  await eventually(async () => {
    await client.feed.changes({ since: null });
    for (let i = 0; i < 2; i++) await client.runs.commit(spending);
    expect(replicas[0]!.seen).toContain('commit');
  });
});

it("passes on an operation's own error, but not a refusal of the internal token or a malformed result", async () => {
  await connect(answer(424, { error: { code: 'oauth_required', message: 'Connect the source.' } }));
  const ask = () => client.credentials.accessToken({ tenant: 'acme', label: 'desk', rejected: null });
  await expect(ask()).rejects.toMatchObject({ code: 'oauth_required', message: 'Connect the source.' });
  replicas[0]!.behave = answer(200, { result: { token: 7 } });
  await expect(ask()).rejects.toMatchObject(unavailable);
  replicas[0]!.behave = answer(401, { error: { code: 'invalid_api_key', message: 'Bad token.' } });
  await expect(ask()).rejects.toMatchObject(unavailable);
});
