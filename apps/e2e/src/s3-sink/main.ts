// Has an S3 sink write to MinIO, which is down for a while, and verifies what the bucket holds with the built command.
import { deepEqual, equal, match, ok } from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, freePort, ServerProcess, temporaryFolder } from '@toolgate/testing';
import { AwsClient } from 'aws4fetch';
import { runCommand, startEmbedded } from '../harness';

const KEYS = { access_key_id: 'toolgate', secret_access_key: 'a-secret/for+this-run' };
const REGION = 'eu-west-1';
const PREFIX = 'audit log+é';

const folder = temporaryFolder('s3-sink');
const address = `127.0.0.1:${await freePort()}`;
const bucket = `http://${address}/evidence`;
const minio = new ServerProcess({
  command: process.argv[2] ?? 'minio',
  args: ['server', join(folder.path, 'data'), '--address', address, '--certs-dir', join(folder.path, 'certs')],
  env: {
    PATH: process.env.PATH,
    HOME: folder.path,
    MINIO_UPDATE: 'off',
    MINIO_BROWSER: 'off',
    MINIO_SITE_REGION: REGION,
    MINIO_ROOT_USER: KEYS.access_key_id,
    MINIO_ROOT_PASSWORD: KEYS.secret_access_key,
  },
  ready: async () => ok((await fetch(`http://${address}/minio/health/cluster`)).ok),
});
const client = new AwsClient({
  ...{ accessKeyId: KEYS.access_key_id, secretAccessKey: KEYS.secret_access_key },
  ...{ service: 's3', region: REGION },
});

async function s3(path: string, init?: RequestInit): Promise<string> {
  const response = await client.fetch(bucket + path, init);
  const text = await response.text();
  ok(response.ok, text);
  return text;
}

const [toolgate] = await Promise.all([startEmbedded(), minio.start()]);
try {
  const { admin } = toolgate;
  const { name, path } = await admin.createTenant({ name: 'acme' });
  const env = { TOOLGATE_POLICY_URL: admin.url, TOOLGATE_ADMIN_TOKEN: admin.token };
  const run = async (...args: string[]): Promise<string> => {
    const { stdout, stderr } = await runCommand(args, env);
    console.log(`$ toolgate ${args.slice(0, 3).join(' ')}\n${stdout}${stderr}`);
    return stdout;
  };
  const test = (): Promise<string> => run('sinks', 'test', 'bucket', '--tenant', name);
  const addEvents = async (): Promise<void> => {
    for (let key = 0; key < 20; key++) await admin.post(`${path}/keys`, { name: `clé ${key}` });
  };

  const url = `${bucket}/${PREFIX}`;
  const headers = {
    'x-amz-object-lock-mode': 'COMPLIANCE',
    'x-amz-object-lock-retain-until-date': new Date(Date.now() + 86_400_000).toISOString(),
  };
  await admin.put(`${path}/sinks/bucket`, { kind: 's3', url, region: REGION, ...KEYS });
  match(await test(), /FAILED: .*NoSuchBucket/);
  await s3('', { method: 'PUT', headers: { 'x-amz-bucket-object-lock-enabled': 'true' } });
  await admin.patch(`${path}/sinks/bucket`, { secret_access_key: 'wrong' });
  match(await test(), /FAILED: .*SignatureDoesNotMatch/);
  await admin.patch(`${path}/sinks/bucket`, { ...KEYS, headers });
  await addEvents();
  match(await test(), /^OK/);

  await minio.kill();
  await addEvents();
  match(await test(), /^FAILED/);
  match(await run('sinks', '--tenant', name), /failing/);
  await minio.start();
  const caughtUp = async (): Promise<void> => equal((await admin.get(`${path}/sinks/bucket/status`)).lag_events, 0);
  await eventually(caughtUp, { timeoutMs: 60_000 });

  const listing = await s3(`?list-type=2&prefix=${encodeURIComponent(`${PREFIX}/${name}/`)}`);
  const keys = listing.match(/(?<=<Key>)[^<]+/g) ?? [];
  let copy = '';
  for (const key of keys) copy += await s3(`/${key.split('/').map(encodeURIComponent).join('/')}`);
  const log = (await admin.get(`${path}/audit/export`)) as string;
  deepEqual([...new Set(copy.split('\n'))], log.split('\n'));

  const save = (file: string, text: string): string => {
    writeFileSync(join(folder.path, file), text);
    return join(folder.path, file);
  };
  const saved = async (route: string): Promise<string[]> => [
    `--${route}`,
    save(route, JSON.stringify(await admin.get(`${path}/audit/${route}`))),
  ];
  const files = [save('copy.jsonl', copy), ...(await saved('checkpoint')), ...(await saved('public-key'))];
  match(await run('audit', 'verify', ...files), /^OK/);
  const later = await runCommand(['audit', 'export', '--after', '40', '--tenant', name], env);
  deepEqual(later.stdout.split('\n'), log.split('\n').slice(40));
  console.log(`The bucket's ${keys.length} objects hold every event.`);
} finally {
  await Promise.all([toolgate.stop(), minio.kill()]);
  await folder.remove();
}
