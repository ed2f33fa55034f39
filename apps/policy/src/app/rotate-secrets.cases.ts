import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { describeWithServices, startPostgres, startRedis } from '@toolgate/testing';
import { dumpTables } from '../platform/database/dump-tables.fixture';
import { SecretBox } from '../platform/secrets/secret-box';
import { connectUser } from '../sources/oauth/users/connections.fixture';
import { judgingEgress } from './judging-egress.fixture';
import { newDataDir, newSecretKey, startTestPolicy } from './policy.fixture';
import { rotateSecrets } from './rotate-secrets';

const url = 'http://127.0.0.1:9/mcp';

async function rotates(place: { dataDir?: string; env?: Record<string, string> }) {
  const [older, newer] = [newSecretKey(), newSecretKey()];
  const before = await startTestPolicy({
    ...place,
    egress: judgingEgress(),
    env: { ...place.env, TOOLGATE_SECRET_KEY: older },
  });
  const withKeys = (keys: string) => ({
    ...place,
    egress: judgingEgress(),
    env: { ...before.env, TOOLGATE_SECRET_KEY: keys },
  });
  const tenant = await before.tenant();
  await before.admin('PUT', `/tenants/${tenant}/config`, {
    sources: Object.fromEntries(
      Array.from({ length: 45 }, (_, n) => [`s${n}`, { url, headers: { key: `value${n}` } }]),
    ),
    providers: { main: { kind: 'openai', base_url: url, api_key: 'sk' } },
    webhooks: { chat: { url, secret: `whsec_${'a'.repeat(32)}`, events: ['tool.changed'] } },
  });
  await before.admin('PUT', '/sign-in', { issuer: 'http://127.0.0.1:9', client_id: 'id', client_secret: 'secret' });
  const { key } = (await before.admin('POST', `/tenants/${tenant}/keys`, { name: 'app' })).body;
  const key_hash = createHash('sha256').update(key).digest('hex');
  const scope = { tenant, key: 'app', user: null };
  await before.plane.runs.keepResponse({ scope, id: 'resp_1', text: 'kept' });
  const claim = { scope, run_id: 'run_1', idempotency_key: 'k', request_digest: 'd', lease_ms: 60_000 };
  const { lease } = (await before.plane.runs.claim(claim)) as any;
  await before.plane.runs.commit({
    scope,
    lease,
    tools: { digest: 'list', text: '[]' },
    entries: ['a', 'b'],
    events: [],
    spend: [],
    calls: [],
    release: 'completed',
  });
  const connected = await connectUser(before);
  const read = ({ plane }: typeof before) =>
    Promise.all([
      plane.feed.snapshot({ key_hash }),
      plane.credentials.contextKeys({}),
      plane.runs.response({ scope, id: 'resp_1' }),
      plane.runs.claim(claim),
    ]);
  const stored = await read(before);
  expect(stored.slice(2)).toEqual(['kept', { state: 'finished', run_id: 'run_1', entries: ['a', 'b'], tools: '[]' }]);
  await before.close();

  await expect(startTestPolicy(withKeys(newer))).rejects.toThrow(/^TOOLGATE_SECRET_KEY: lacks the key/);
  expect(await rotateSecrets(withKeys(`${newer},${older}`))).toBeGreaterThan(48);

  const after = await startTestPolicy(withKeys(newer));
  try {
    expect(await read(after)).toEqual(stored);
    expect(await after.plane.credentials.userToken(connected)).toMatchObject({ token: 'CANARY-access-1' });
    expect(await dumpTables(after.database)).not.toContain(new SecretBox([older]).prefix);
  } finally {
    await after.close();
  }
}

export default function (): void {
  test('after rotation the embedded database needs only the new key', async () => {
    const dataDir = await newDataDir();
    await rotates({ dataDir }).finally(() => rmSync(dataDir, { recursive: true }));
  });

  describeWithServices('on Postgres', () => {
    test('after rotation only the new key is needed', async () => {
      const [postgres, redis] = await Promise.all([startPostgres(), startRedis()]);
      await rotates({ env: { DATABASE_URL: postgres.url, REDIS_URL: redis.url } }).finally(() =>
        Promise.all([postgres.stop(), redis.stop()]),
      );
    });
  });
}
