import { hash, randomBytes } from 'node:crypto';
import { newId, ToolgateError, type RunStore } from '@toolgate/contracts';
import { textOf } from '@toolgate/conversation';
import { Discovery } from '@toolgate/discovery';
import { Egress } from '@toolgate/egress';
import { Connections } from '@toolgate/mcp-transport';
import { startPolicy, type RunningPolicy } from '@toolgate/policy';
import { ModelGateway } from '@toolgate/providers';
import { RunEngine, type ClientState } from '@toolgate/runs';
import { createLogger } from '@toolgate/telemetry';
import { eventually, seedDataFolder, temporaryFolder, type ModelScript } from '@toolgate/testing';
import { CallMeta } from '@toolgate/tool-call';
import { Admin } from '../harness';
import { calling, openScene, stopping, thenEcho, type SceneSetup } from '../harness/scene';

const folder = temporaryFolder('engine');
const logger = createLogger('gateway', 'silent');
const BOOKING: ModelScript = thenEcho(calling('depot__book'));
const ONCE = { name: 'once', tools: ['depot/book'], when: '"depot/book" in run.called', effect: 'deny' };
const OUTAGE = new ToolgateError('policy_unavailable', 'The policy app did not answer.');

let policy: RunningPolicy;
beforeAll(async () => {
  await seedDataFolder(folder.path);
  const env = {
    TOOLGATE_POLICY_PORT: '0',
    TOOLGATE_LOG_LEVEL: 'silent',
    TOOLGATE_ADMIN_TOKEN: 'admin-token',
    TOOLGATE_INTERNAL_TOKEN: 'internal-token',
    TOOLGATE_SECRET_KEY: randomBytes(32).toString('base64'),
  };
  policy = await startPolicy({ env, dataDir: folder.path });
}, 120_000);
afterAll(() => policy.close().then(() => folder.remove()));

function newClient() {
  const leaving = new AbortController();
  const listeners: (() => void)[] = [];
  let state: ClientState = 'waiting';
  return {
    startedAt: performance.now(),
    signal: leaving.signal,
    span: undefined,
    runId: newId('run'),
    dispatched: false,
    state: () => state,
    onEnd: (listener: () => void) => (state === 'waiting' ? void listeners.push(listener) : listener()),
    mayWaitUntil: (deadline: number) => deadline - performance.now(),
    end(how: ClientState) {
      if (state !== 'waiting') return;
      state = how;
      if (how === 'left') leaving.abort(new ToolgateError('client_closed', 'The client left.'));
      for (const listener of listeners) listener();
    },
  };
}

/** The engine with no gateway around it, on the real store. A test may replace any operation of `store`. */
async function openEngine(setup: SceneSetup, limits = {}) {
  const { plane } = policy;
  const scene = await openScene({ admin: new Admin(policy.url, 'admin-token') } as any, setup);
  const snapshot = (await plane.feed.snapshot({ key_hash: hash('sha256', scene.tenant.key) }))!;
  const store: RunStore = { ...plane.runs };
  const egress = new Egress();
  const connections = new Connections({ egress, logger, maxResultBytes: 2 ** 20, connectTimeoutMs: 30_000 });
  const engine = new RunEngine({
    store,
    notices: plane.notices,
    audit: { write: (events) => plane.audit.write(events), writeEventually: (events) => plane.audit.write(events) },
    tools: {
      connections,
      discovery: new Discovery({ connections, timeoutMs: 30_000, maxTools: 100 }),
      callMeta: new CallMeta(plane.credentials),
      feed: plane.feed,
      credentials: plane.credentials,
      limiter: undefined as never,
      limits: {
        ...{ argumentBytes: 1000, resultChars: 1000, requestResultChars: 10_000, requestFileBytes: 1000 },
        ...{ callTimeoutMs: 30_000, callCeilingMs: 30_000 },
      },
    },
    models: new ModelGateway({
      ...{ egress, timeoutMs: 30_000, maxResponseBytes: 2 ** 20, retries: 0 },
      ledger: { reserve: async () => () => {}, charge() {} },
      observer: { round: (_client, _route, _operation, ask) => ask(undefined), failed() {} },
    }),
    observer: { call: (_, request, make) => make(request) },
    logger,
    limits: { maxRounds: 8, maxCallsPerRound: 8, leaseMs: 30_000, maxWaitMs: 50_000, ...limits },
  });
  stopping({ stop: () => engine.close().then(() => Promise.all([connections.close(), egress.close()])) });

  async function run({ client = newClient(), conversation = null as string | null } = {}): Promise<string> {
    const principal = {
      tenant: snapshot.tenant,
      key: 'app',
      user: null,
      policy: () => ({ snapshot, key: snapshot.keys[0]! }),
    };
    const empty = { settings: {}, fieldNames: {}, fields: {}, dialectOnly: [], headers: {} };
    const request = {
      api: 'test',
      model: { model: 'scripted', stream: false, dialect: 'openai', ...empty },
      sources: [{ label: 'depot', param: 'tools[0]' }],
      functions: [],
      hidesRounds: true,
      prompt: () => ({ turns: [{ role: 'user', parts: [{ type: 'text', text: 'Go on.' }] }] }),
      identity: () => 'Go on.',
    } as const;
    const context = { user: null, callSource: 'test', conversation, metadata: {} };
    const options = { context, idempotencyKey: null, resume: null, retry: false, waitUntil: 0 };
    try {
      const { steps } = await engine.run(principal, request, options, client, {});
      client.end('answered');
      return textOf(steps.at(-1)!.round!.turn.parts);
    } finally {
      client.end('left');
    }
  }

  /** Does `act` once, after the next operation of this name has been carried out. */
  function after(name: 'commit' | 'adopt', act: () => void): void {
    store[name] = async (input: any) => {
      const result: any = await plane.runs[name](input);
      if (result.state === 'tools_missing') return result;
      store[name] = plane.runs[name] as any;
      act();
      return result;
    };
  }
  return { ...scene, store, run, after };
}

const fail = (): never => {
  throw OUTAGE;
};

it('makes two commits for a turn with one call, with its tools by digest, and none for a turn without', async () => {
  const { run, store, model } = await openEngine({ script: BOOKING }, { outcomeDelayMs: 50_000 });
  await run();
  const commits: any[] = [];
  store.commit = (commit) => (commits.push(commit), policy.plane.runs.commit(commit));
  expect(await run()).toBe('book ok');
  expect(commits).toMatchObject([
    { opening: expect.any(Object), events: [{ type: 'call' }], release: null },
    { opening: undefined, events: [{ type: 'outcome' }], release: 'completed' },
  ]);
  expect(JSON.stringify(commits)).not.toContain('Does peek.');

  model.setScript([{ text: 'Hello.' }]);
  expect([await run(), commits.length]).toEqual(['Hello.', 2]);
});

it('logs an outcome without waiting for a slow round', async () => {
  const { run, logged } = await openEngine({
    script: async ({ round }) =>
      round === 0 ? calling('depot__book') : (await logged([{ outcome: 'ok' }]), { text: 'Seen.' }),
  });
  expect(await run()).toBe('Seen.');
});

it.each([
  ['its client leaves', 'client_closed'],
  ['the answer to its intent is lost', 'policy_unavailable'],
])('takes a call back when %s before it is sent, so that the retry makes it', async (_, code) => {
  const { run, after, server, logged } = await openEngine({ script: BOOKING, rules: [ONCE] });
  const client = newClient();
  after('commit', code === 'client_closed' ? () => client.end('left') : fail);
  await expect(run({ client, conversation: 'one' })).rejects.toMatchObject({ code });
  expect(server.calls).toEqual([]);
  expect(await run({ conversation: 'one' })).toBe('book ok');
  expect(await run({ conversation: 'one' })).toContain('denied');
  await logged([{ outcome: 'not_run' }, { outcome: 'ok' }, { decision: 'denied' }]);
});

it('repeats no call when a retry adopts a run and never hears that it did', async () => {
  const { run, after, server, model } = await openEngine(
    {
      script: [calling('depot__book'), { status: 400, error: 'No.' }],
    },
    { leaseMs: 4000 },
  );
  await expect(run()).rejects.toMatchObject({ status: 400 });
  model.setScript(BOOKING);
  after('adopt', fail);
  await expect(run()).rejects.toBe(OUTAGE);
  expect([await run(), server.calls.length]).toEqual(['book ok', 1]);
});

it('answers without the store, but makes no call while it cannot tell a retry', async () => {
  const { run, store, server, model } = await openEngine({ script: BOOKING });
  store.adopt = () => Promise.reject(OUTAGE);
  await expect(run()).rejects.toBe(OUTAGE);
  expect(server.calls).toEqual([]);
  model.setScript([{ text: 'Hello.' }]);
  expect(await run()).toBe('Hello.');
});

it('tells the store of an answered client once the store is back', async () => {
  const { run, store } = await openEngine({ script: BOOKING });
  const reports: string[][] = [];
  store.reportClients = async (report) => {
    if (reports.push(report.clients.map(({ state }) => state)) === 1) fail();
    return policy.plane.runs.reportClients(report);
  };
  await run();
  await eventually(() => expect(reports.slice(-2)).toEqual([['answered'], ['answered']]));
});
