import { ok } from 'node:assert';
import { chmodSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ServerProcess } from '@toolgate/testing';
import { runProgram, type Settings } from '../harness';
import { inContainer, mainProcessOf, type Image } from './image.fixture';

export interface Namespace {
  folder: string;
  image: Image;
  /** What the chart rendered. */
  objects: any[];
  secrets: Record<string, Settings>;
}

export type Pod = Awaited<ReturnType<typeof startPod>>;

/** Does for one pod of a Deployment what the kubelet would. It resolves when the start-up probe has passed. */
export async function startPod({ folder, image, objects, secrets }: Namespace, name: string) {
  const { spec } = objects.find(({ kind, metadata }) => kind === 'Deployment' && metadata.name === name).spec.template;
  const [container] = spec.containers;
  const services = objects.filter(({ kind }) => kind === 'Service');
  const hosts = join(folder, 'hosts');
  writeFileSync(hosts, `127.0.0.1 localhost ${services.map(({ metadata }) => metadata.name).join(' ')}\n`);

  const mounts: Record<string, string> = { '/etc/hosts': hosts };
  for (const { mountPath } of container.volumeMounts) {
    chmodSync((mounts[mountPath] = mkdtempSync(join(folder, 'volume-'))), 0o777);
  }
  // The chart turns the Services' variables off. They are given all the same, as other manifests would.
  const env = { ...Object.assign({}, ...services.map(serviceVariables)), ...envOf(container, secrets) };
  const { runAsUser, runAsGroup } = spec.securityContext;
  const inside = (argv: string[]) => inContainer(image, argv, { env, mounts, user: `${runAsUser}:${runAsGroup}` });

  const portOf = (named: string) => container.ports.find((port: any) => port.name === named).containerPort;
  const passes = (probe: 'startup' | 'liveness' | 'readiness'): Promise<boolean> => {
    const { path, port } = container[`${probe}Probe`].httpGet;
    return fetch(`http://127.0.0.1:${portOf(port)}${path}`, { headers: { connection: 'close' } }).then(
      (response) => response.text().then(() => response.ok),
      () => false,
    );
  };
  const [command, ...args] = inside([...(container.command ?? image.entrypoint), ...container.args]);
  const server = new ServerProcess({ command: command!, args, ready: async () => ok(await passes('startup')) });
  await server.start();
  return {
    server,
    passes,
    url: `http://127.0.0.1:${portOf('http')}`,
    exec: (...argv: string[]) => runProgram(inside(argv)),
    /** Runs the pre-stop hook, and then sends SIGTERM. */
    async terminate(): Promise<void> {
      ok((await runProgram(inside(container.lifecycle.preStop.exec.command))).code === 0, 'The hook failed');
      process.kill(mainProcessOf(server), 'SIGTERM');
    },
  };
}

function envOf(container: any, secrets: Namespace['secrets']): Settings {
  const env: Settings = {};
  for (const { name, value, valueFrom } of container.env) {
    const reference = valueFrom?.secretKeyRef;
    const found = reference ? secrets[reference.name]?.[reference.key] : value;
    if (found === undefined) ok(reference.optional, `The Secret lacks ${name}`);
    else env[name] = found;
  }
  return env;
}

function serviceVariables({ metadata, spec }: any): Settings {
  const prefix = metadata.name.toUpperCase().replaceAll('-', '_');
  const [{ port }] = spec.ports;
  return {
    [`${prefix}_SERVICE_HOST`]: '127.0.0.1',
    [`${prefix}_SERVICE_PORT`]: String(port),
    [`${prefix}_PORT`]: `tcp://127.0.0.1:${port}`,
    [`${prefix}_PORT_${port}_TCP`]: `tcp://127.0.0.1:${port}`,
  };
}
