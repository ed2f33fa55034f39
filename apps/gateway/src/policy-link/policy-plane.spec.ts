import { hash, randomBytes } from 'node:crypto';
import { newId, type Notice, type PolicyPlane } from '@toolgate/contracts';
import { startPolicy } from '@toolgate/policy';
import { describeWithServices, eventually, startOwnRedis, startPostgres, temporaryFolder } from '@toolgate/testing';
import { connectClusterLink } from './cluster-link';
import { intent, logger, outcome } from './policy-link.fixture';
import { Snapshots } from './snapshots/snapshots';

const env = {
  TOOLGATE_POLICY_PORT: '0',
  TOOLGATE_LOG_LEVEL: 'silent',
  TOOLGATE_ADMIN_TOKEN: 'admin-token',
  TOOLGATE_INTERNAL_TOKEN: 'internal-token',
  TOOLGATE_SECRET_KEY: randomBytes(32).toString('base64'),
  TOOLGATE_DATABASE_TIMEOUT_SECONDS: '30',
};
const AWKWARD = 'a \u0000 \ud800 🙂';

/** What a gateway may rely on, however it reaches the policy app. `open` lists what must be closed. */
function planeContract(open: (closers: (() => unknown)[]) => Promise<{ url: string; plane: PolicyPlane }>): void {
  const closers: (() => unknown)[] = [];
  const scope = { tenant: 'acme', key: 'app', user: AWKWARD };
  let url: string;
  let plane: PolicyPlane;

  async function admin(method: string, path: string, body?: object): Promise<any> {
    const headers = { authorization: `Bearer ${env.TOOLGATE_ADMIN_TOKEN}` };
    const response = await fetch(`${url}/admin/v1/tenants/acme${path}`, {
      method,
      headers,
      body: JSON.stringify(body),
    });
    expect(response.ok).toBe(true);
    return response.status === 204 ? null : response.json();
  }

  beforeAll(async () => {
    ({ url, plane } = await open(closers));
    await admin('PUT', '', {});
  }, 180_000);
  afterAll(async () => {
    for (const close of closers.toReversed()) await close();
  });

  it('gives a notice, a change and a snapshot that agree on the revision', async () => {
    const notices: Notice[] = [];
    const unsubscribe = plane.notices.subscribe((notice) => notices.push(notice));
    const { revision: since } = await plane.feed.changes({ since: null });
    const { key } = await admin('POST', '/keys', { name: 'app' });
    const { revision, tenants } = await plane.feed.changes({ since });
    expect(tenants).toEqual([{ tenant: 'acme', revision }]);
    expect(await plane.feed.snapshot({ key_hash: hash('sha256', key) })).toMatchObject({ tenant: 'acme', revision });
    expect(await plane.feed.snapshot({ key_hash: hash('sha256', 'other') })).toBeNull();
    await eventually(() => expect(notices).toContainEqual({ type: 'policy_changed', tenant: 'acme', revision }));
    unsubscribe();
  });

  it('lets a new key in at once, and a revoked one no more', async () => {
    const snapshots = new Snapshots({ ...plane, maxAgeSeconds: 60, logger });
    closers.push(() => snapshots.close());
    await snapshots.start();
    const { id, key } = await admin('POST', '/keys', { name: 'brief' });
    const policy = await snapshots.authenticate(key);
    await admin('DELETE', `/keys/${id}`);
    await eventually(() => expect((async () => snapshots.current(policy))()).rejects.toMatchObject({ status: 401 }));
  });

  it('stores an audit event once, whatever it holds', async () => {
    const call = { ...intent('acme'), user: AWKWARD };
    await plane.audit.write([call]);
    await plane.audit.write([call, { ...outcome('acme'), call_id: call.call_id }]);
    // The cluster's Redis keeps nothing on disk, so what was acknowledged is in the database already.
    expect(await admin('GET', `/calls/${call.call_id}`)).toMatchObject({
      user: AWKWARD,
      outcome: 'ok',
      events: [{}, {}],
    });
  });

  it('carries a run through a hold, a resume and a replay', async () => {
    const { runs } = plane;
    const run_id = newId('run');
    const claim = () => runs.claim({ scope, run_id, idempotency_key: 'k', request_digest: 'd', lease_ms: 600_000 });
    const empty = { scope, entries: [], events: [], spend: [], calls: null };
    const lease = { run_id, fence: 1 };
    expect(await claim()).toEqual({ state: 'claimed', lease, entries: [], tools: null });
    expect(await runs.renew({ scope, lease, lease_ms: 600_000 })).toEqual({ state: 'renewed' });
    const { id } = await runs.hold({
      scope,
      place: { run_id, call: '1 a' },
      terms: '',
      rules: [],
      audience: 'approver',
      digest: 'd',
      event: intent('acme'),
    });
    await runs.commit({ ...empty, lease, entries: [AWKWARD], release: 'awaiting_approval' });
    await admin('POST', `/approvals/${id}/decision`, { approve: true });

    const next = { run_id, fence: 2 };
    expect(await claim()).toEqual({ state: 'claimed', lease: next, entries: [AWKWARD], tools: null });
    expect(await runs.commit({ ...empty, lease: next, spend: [id], release: 'completed' })).toEqual({
      state: 'committed',
    });
    await runs.shareResult({ scope, approval_id: id, result: AWKWARD });
    expect(await runs.approvals({ scope, ids: [id] })).toMatchObject([{ spent: true, result: AWKWARD }]);
    expect((await runs.recall({ scope, answers: [], run_ids: [run_id] })).journals).toEqual([
      { run_id, entries: [AWKWARD] },
    ]);
    expect(await runs.view({ scope: { tenant: 'acme', key: 'app' }, run_id })).toMatchObject({ status: 'completed' });
    expect(await runs.withdraw({ scope: { ...scope, user: null }, run_id })).toBeNull();
  });

  it("gives credentials, and an operation's own error", async () => {
    expect((await plane.credentials.contextKeys({})).public_keys).toMatchObject([{ alg: 'ES256' }]);
    const commit = { scope, lease: null, entries: ['a'], events: [], spend: [], calls: null, release: null };
    await expect(plane.runs.commit(commit)).rejects.toMatchObject({ code: 'invalid_request' });
  });
}

describe('embedded', () =>
  planeContract(async (closers) => {
    const folder = temporaryFolder('plane');
    closers.push(() => folder.remove());
    const policy = await startPolicy({ env, dataDir: folder.path });
    closers.push(policy.close);
    return policy;
  }));

describeWithServices(
  'clustered, with one of two replicas gone',
  () =>
    planeContract(async (closers) => {
      const [postgres, redis] = await Promise.all([startPostgres(), startOwnRedis({ durable: false })]);
      closers.push(postgres.stop, redis.stop);
      const start = () => startPolicy({ env: { ...env, DATABASE_URL: postgres.url, REDIS_URL: redis.url } });
      const [gone, policy] = [await start(), await start()];
      await gone.close();
      const connection = await connectClusterLink({
        policyUrl: `${gone.url}, ${policy.url}`,
        redisUrl: redis.url,
        internalToken: env.TOOLGATE_INTERNAL_TOKEN,
        maxBacklogBytes: 2 ** 20,
        logger,
      });
      closers.push(policy.close, connection.close);
      await connection.started;
      return { url: policy.url, plane: connection.ports };
    }),
  { own: true },
);
