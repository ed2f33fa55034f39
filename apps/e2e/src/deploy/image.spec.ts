import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  describeWithServices,
  eventually,
  freePort,
  startPostgres,
  startRedis,
  temporaryFolder,
  type ServerProcess,
} from '@toolgate/testing';
import { parseAllDocuments } from 'yaml';
import { INSTALL_TIMEOUT_MS, succeed } from '../command/install.fixture';
import { runPrintedCurl } from '../command/welcome.fixture';
import { Admin, clusterSecrets, commandProcess, runProgram, type Toolgate } from '../harness';
import { calling, gate, openScene, stopping } from '../harness/scene';
import { renderChart } from './chart.fixture';
import { inContainer, mainProcessOf, replayDockerfile, type Image } from './image.fixture';
import { startPod, type Pod } from './pod.fixture';

const folder = temporaryFolder('image');
let image: Image;
beforeAll(async () => void (image = await replayDockerfile(folder.path)), INSTALL_TIMEOUT_MS);
afterAll(() => folder.remove());

const killedAtEnd = (server: ServerProcess) => stopping({ stop: () => server.kill() });

/** Signal 0 does nothing, so this only waits for the exit code. */
const exitCodeOf = (server: ServerProcess) => server.stop(0 as any);

it('holds no package but PGlite, and under 80 MB in all', async () => {
  const paths = readdirSync(join(image.root, 'app/node_modules'), { recursive: true, encoding: 'utf8' });
  expect(paths.filter((path) => path.endsWith('/package.json'))).toEqual(['@electric-sql/pglite/package.json']);
  expect(Number.parseInt((await succeed(image.root, 'du', '--summarize', '-m', 'app')).stdout)).toBeLessThan(80);
});

it('runs embedded with only its volume to write to, passes its health check, and loses nothing with its container', async () => {
  const [gateway, policy] = [await freePort(), await freePort()];
  const env = { TOOLGATE_GATEWAY_PORT: String(gateway), TOOLGATE_POLICY_PORT: String(policy) };
  // Docker fills a new volume with what the image has there, owner and mode included.
  const volume = join(folder.path, 'volume');
  await succeed(image.root, 'cp', '--archive', `.${image.volumes[0]}`, volume);
  const options = { env, mounts: { [image.volumes[0]!]: volume } };
  const health = async () => (await runProgram(inContainer(image, image.healthcheck, options))).code;
  const command = inContainer(image, image.entrypoint, options);
  const server = commandProcess(image.cmd[0]!, { command, env: {}, urls: [] });
  killedAtEnd(server);

  for (let start = 0; start < 2; start++) {
    expect(await health()).toBe(1);
    await server.start();
    expect(await health()).toBe(0);
    const reply = await runPrintedCurl({ logs: () => server.output } as Toolgate);
    expect(reply.choices[0].message.content).toContain('Ada Example');
    process.kill(mainProcessOf(server), 'SIGTERM');
    expect(await exitCodeOf(server)).toBe(0);
  }
  expect(server.output.match(/API key:/g)).toHaveLength(1);
}, 240_000);

describeWithServices("the chart's pods", () => {
  it('start in any order, unprivileged and read-only, serve a tool turn, and drain', async () => {
    const [postgres, redis] = [stopping(await startPostgres()), stopping(await startRedis())];
    const values = { stopDelaySeconds: 1, gateway: { port: await freePort() }, policy: { port: await freePort() } };
    const { stdout } = await renderChart(folder.path, values);
    const objects = parseAllDocuments(stdout).flatMap((document) => document.toJS() ?? []);
    const secret = { ...clusterSecrets(), DATABASE_URL: postgres.url, REDIS_URL: redis.url };
    const start = async (name: string): Promise<Pod> => {
      const pod = await startPod({ folder: folder.path, image, objects, secrets: { toolgate: secret } }, name);
      killedAtEnd(pod.server);
      return pod;
    };

    const gateway = await start('toolgate-gateway');
    expect([await gateway.passes('liveness'), await gateway.passes('readiness')]).toEqual([true, false]);
    const policy = await start('toolgate-policy');
    for (const pod of [policy, gateway]) {
      await eventually(async () => expect(await pod.passes('readiness')).toBe(true));
      expect(readFileSync(`/proc/${mainProcessOf(pod.server)}/status`, 'utf8')).toMatch(/Uid:\t1000\t.*CapBnd:\t0+\n/s);
    }
    expect(
      (await policy.exec('touch', '/data/file', '/app/file', '/tmp/file')).stderr.match(/Read-only/g),
    ).toHaveLength(2);

    const admin = new Admin(policy.url, secret.TOOLGATE_ADMIN_TOKEN);
    const [asked, mayAnswer] = [gate(), gate()];
    const { tenant, ask, logged } = await openScene({ admin, gateways: [gateway] } as unknown as Toolgate, {
      async script({ round, tools }) {
        if (tools.length === 0) return { text: 'Hello.' };
        if (round > 0) return { text: 'Done.' };
        asked.open();
        await mayAnswer.passed;
        return calling('depot__peek');
      },
    });
    const prompt = { key: tenant.key, model: 'scripted', prompt: 'Hello' };
    expect(await admin.post(`${tenant.path}/playground`, prompt)).toMatchObject({ text: 'Hello.' });

    const answering = ask();
    await asked.passed;
    await gateway.terminate();
    await eventually(async () => expect(await gateway.passes('readiness')).toBe(false));
    mayAnswer.open();
    expect((await answering).text).toBe('Done.');
    expect(await exitCodeOf(gateway.server)).toBe(0);
    await logged([{ tool: 'peek', outcome: 'ok' }]);
    await policy.terminate();
    expect(await exitCodeOf(policy.server)).toBe(0);
  }, 240_000);
});
