import { ok } from 'node:assert';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, ServerProcess } from '@toolgate/testing';
import { cleanEnv } from '../harness';
import { runClient } from './chart.fixture';

const flags = (values: Record<string, string | number>) =>
  Object.entries(values).map(([name, value]) => `--${name}=${value}`);

/** Kubernetes' API server and its etcd, on loopback. It writes `kubeconfig` in the folder. No pod runs. */
export async function startApiServer(folder: string): Promise<{ stop(): Promise<void> }> {
  const [clients, peers] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  const [port, token] = [await freePort(), randomUUID()];
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  writeFileSync(join(folder, 'accounts.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
  writeFileSync(join(folder, 'tokens.csv'), `${token},admin,admin,system:masters\n`);
  const cluster = { server: `https://127.0.0.1:${port}`, 'certificate-authority': 'certificates/apiserver.crt' };
  writeFileSync(
    join(folder, 'kubeconfig'),
    JSON.stringify({
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'test', cluster }],
      users: [{ name: 'test', user: { token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
      'current-context': 'test',
    }),
    { mode: 0o600 },
  );

  const etcd = new ServerProcess({
    command: 'etcd',
    args: flags({
      'listen-client-urls': clients,
      'advertise-client-urls': clients,
      'listen-peer-urls': peers,
      'initial-advertise-peer-urls': peers,
      'initial-cluster': `default=${peers}`,
    }),
    cwd: folder,
    env: cleanEnv(),
    ready: async () => ok((await fetch(`${clients}/health`)).ok),
  });
  const server = new ServerProcess({
    command: 'kube-apiserver',
    args: flags({
      'etcd-servers': clients,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'endpoint-reconciler-type': 'none',
      'secure-port': port,
      'cert-dir': 'certificates',
      'token-auth-file': 'tokens.csv',
      'service-account-issuer': 'https://127.0.0.1',
      'service-account-key-file': 'accounts.key',
      'service-account-signing-key-file': 'accounts.key',
      'service-cluster-ip-range': '10.96.0.0/16',
    }),
    cwd: folder,
    env: cleanEnv(),
    async ready(output) {
      ok(output.includes('Serving securely'));
      ok((await runClient(folder, 'kubectl', 'get', '--raw=/api/v1/namespaces/default')).code === 0);
    },
  });
  await etcd.start();
  await server.start();
  return { stop: () => server.kill().then(() => etcd.kill()) };
}
