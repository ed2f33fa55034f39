import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from '@toolgate/testing';
import { parse, parseAllDocuments } from 'yaml';
import { ROOT } from '../harness';
import { startApiServer } from './api-server.fixture';
import { CHART, renderChart, runClient } from './chart.fixture';

const folder = temporaryFolder('helm');
const run = (...command: string[]) => runClient(folder.path, ...command);
const SUCCESS = { code: 0, stderr: '' };

const manual = readFileSync(join(ROOT, 'docs/kubernetes.md'), 'utf8');
const examples = Array.from(manual.matchAll(/^```yaml\n(.*?)^```/gms), ([, text]) => parse(text!));

const everyOption = (publicUrl: string) => ({
  replicas: null,
  maxUnavailable: '25%',
  port: 9000,
  publicUrl,
  service: { type: 'LoadBalancer', annotations: { team: 'ai' } },
  ingress: { enabled: true, className: 'main', annotations: { team: 'ai' }, tlsSecret: 'tls' },
  podAnnotations: { team: 'ai' },
  podLabels: { team: 'ai' },
  nodeSelector: { pool: 'general' },
  tolerations: [{ key: 'spot', operator: 'Exists' }],
  affinity: { podAntiAffinity: {} },
});
const EVERYTHING = {
  image: { repository: 'registry.example.com/toolgate', tag: `1.0@sha256:${'0'.repeat(64)}` },
  imagePullSecrets: [{ name: 'registry' }],
  env: {
    TOOLGATE_MAX_RESULT_BYTES: 33_554_432,
    OTEL_SDK_DISABLED: true,
    HTTPS_PROXY: 'http://proxy.example.com:3128',
    DATABASE_URL: { secretKeyRef: { name: 'db', key: 'uri' } },
  },
  gateway: { ...everyOption('https://ai.example.com/llm/'), drainSeconds: 600 },
  policy: everyOption('https://ai.example.com:8443/console'),
};

let apiServer: Awaited<ReturnType<typeof startApiServer>>;
beforeAll(async () => {
  apiServer = await startApiServer(folder.path);
  const restricted = ['enforce', 'warn'].map((mode) => `pod-security.kubernetes.io/${mode}=restricted`);
  expect(await run('kubectl', 'label', 'namespace', 'default', ...restricted)).toMatchObject(SUCCESS);
}, 240_000);
afterAll(async () => {
  await apiServer?.stop();
  await folder.remove();
});

async function rendered(values: object): Promise<string> {
  const { stdout, ...ending } = await renderChart(folder.path, values);
  expect(ending).toEqual(SUCCESS);
  return stdout;
}

async function dryRun(values: object) {
  writeFileSync(join(folder.path, 'objects.yaml'), await rendered(values));
  const strictly = ['--server-side', '--dry-run=server', '--validate=strict', '--warnings-as-errors'];
  return run('kubectl', 'apply', ...strictly, '--filename', 'objects.yaml');
}

it("passes `helm lint`, and has the package's version", async () => {
  expect(await run('helm', 'lint', '--strict', CHART)).toMatchObject(SUCCESS);
  const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  expect(parse(readFileSync(join(CHART, 'Chart.yaml'), 'utf8'))).toMatchObject({ version, appVersion: version });
});

it.each([
  ['its defaults', {}],
  ['every option', EVERYTHING],
  ...examples.map((values, index) => [`the manual's example ${index + 1}`, values]),
])('passes a server-side dry run in a restricted namespace, with %s', async (_, values) => {
  expect(await dryRun(values)).toMatchObject({
    ...SUCCESS,
    stdout: expect.stringMatching(/poddisruptionbudget.*toolgate-gateway.*deployment.*toolgate-policy/s),
  });
});

it.each([
  ['a misspelt field', { readOnlyRootFileSystem: true }, 'readOnlyRootFileSystem'],
  ['a privilege', { allowPrivilegeEscalation: true }, 'would violate PodSecurity'],
])('fails that dry run with %s', async (_, securityContext, cause) => {
  expect(await dryRun({ securityContext })).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
});

it('installs and upgrades under another name', async () => {
  await rendered(EVERYTHING);
  expect(await run('helm', 'install', 'staging', CHART)).toMatchObject(SUCCESS);
  expect(await run('helm', 'upgrade', 'staging', CHART, '--values', 'values.json')).toMatchObject(SUCCESS);
  expect((await run('kubectl', 'get', 'ingress', '--output=name')).stdout).toMatch(/staging-toolgate-gateway/);
});

it("gives a gateway none of the policy app's secrets, time to drain, and its settings as they were written", async () => {
  const objects = parseAllDocuments(await rendered(EVERYTHING)).map((document) => document.toJS());
  const find = (kind: string, plane: string) =>
    objects.find((object) => object?.kind === kind && object.metadata.name === `toolgate-${plane}`).spec;
  const [gateway, policy] = ['gateway', 'policy'].map((plane) => find('Deployment', plane).template.spec);
  expect(JSON.stringify(gateway)).not.toMatch(/DATABASE_URL|ADMIN_TOKEN|SECRET_KEY/);
  expect(gateway.terminationGracePeriodSeconds).toBe(635);
  expect(policy.containers[0].env).toEqual(
    expect.arrayContaining([
      { name: 'DATABASE_URL', valueFrom: EVERYTHING.env.DATABASE_URL },
      { name: 'TOOLGATE_MAX_RESULT_BYTES', value: '33554432' },
    ]),
  );
  expect(find('Ingress', 'policy').rules[0].http.paths).toMatchObject([
    { path: '/console/internal', backend: { service: { name: 'toolgate-nowhere' } } },
    { path: '/console', backend: { service: { name: 'toolgate-policy' } } },
  ]);
});

it.each([
  [{ gateway: { replicaCount: 3 } }, 'replicaCount'],
  [{ policy: { env: { TOOLGATE_SECRET_KEY: 'plain' } } }, 'TOOLGATE_SECRET_KEY is a secret'],
  [{ env: { TOOLGATE_DRAIN_SECONDS: 600 } }, 'Set gateway.drainSeconds'],
  [{ policy: { ingress: { enabled: true } } }, 'needs policy.publicUrl'],
])('refuses the values %j', async (values, cause) => {
  expect(await renderChart(folder.path, values)).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
});
