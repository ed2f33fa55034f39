import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { eventually, temporaryFolder, type TemporaryFolder } from '@toolgate/testing';
import { cleanEnv, DIST, embeddedSettings, ROOT, runCommand, startEmbedded } from '../harness';
import { runPrintedCurl } from './welcome.fixture';

const IMPORTED_PACKAGE = /(?<=^(import .*|}) from ["'])(@[\w-]+\/)?[\w-]+(?=["'/])/gm;

let folder: TemporaryFolder;
beforeEach(() => void (folder = temporaryFolder('start-up')));
afterEach(() => folder.remove());

it('prints help and its version, and exits 2 on bad usage', async () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const commands = [['--help'], ['--version'], ['strat'], ['audit', 'verify', 'export.jsonl']];
  expect(await Promise.all(commands.map((args) => runCommand(args)))).toMatchObject([
    { code: 0, stdout: expect.stringMatching(/start.*gateway.*policy.*secrets.*audit/s) },
    { code: 0, stdout: `${version}\n` },
    { code: 2, stderr: expect.stringContaining('Did you mean start?') },
    { code: 2, stderr: expect.stringContaining('--checkpoint') },
  ]);
});

it.each([
  ['start', 'TOOLGATE_POLICY_PORT', { TOOLGATE_POLICY_PORT: 'eighty' }],
  ['start', 'TOOLGATE_SECRET_KEY', { TOOLGATE_SECRET_KEY: 'CANARY' }],
  ['start', 'OPENAI_BASE_URL', { OPENAI_BASE_URL: 'CANARY' }],
  ['start', 'REDIS_URL', { DATABASE_URL: 'postgres://CANARY' }],
  ['start', 'TOOLGATE_DATA_DIR', { TOOLGATE_DATA_DIR: join(ROOT, 'package.json', 'data') }],
  ['start', 'HTTPS_PROXY', { HTTPS_PROXY: 'socks5://ann:CANARY@127.0.0.1:1' }],
  ['policy', 'DATABASE_URL', {}],
  ['gateway', 'TOOLGATE_POLICY_URL', {}],
  ['secrets rotate', 'TOOLGATE_DATA_DIR', {}],
])('stops `%s` with a plain message that names %s', async (command, variable, env) => {
  const { code, stderr } = await runCommand(command.split(' '), { ...(await embeddedSettings(folder.path)), ...env });
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(variable) });
  expect(stderr).not.toMatch(/CANARY|\n +at /);
});

it.each([
  ['{"version":2}', 'newer release'],
  ['{"version":1,"admin_token":"CANARY', 'damaged'],
])('leaves the secrets file %s as it is', async (text, cause) => {
  writeFileSync(join(folder.path, 'secrets.json'), text);
  const { code, stderr } = await runCommand(['start'], await embeddedSettings(folder.path));
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(cause) });
  expect(stderr).not.toContain('CANARY');
  expect(readFileSync(join(folder.path, 'secrets.json'), 'utf8')).toBe(text);
});

it('completes a first start that was killed early, and then stopped by a port in use after seeding', async () => {
  const dataDir = join(folder.path, 'a folder with spaces and a name too long for a socket path '.repeat(2).trim());
  mkdirSync(dataDir);
  const env = await embeddedSettings(dataDir);
  const first = spawn(process.execPath, [join(DIST, 'toolgate.js'), 'start'], { env: cleanEnv(env), stdio: 'ignore' });
  const killed = once(first, 'exit');
  await eventually(() => expect(existsSync(join(dataDir, 'secrets.json'))).toBe(true)).finally(() =>
    first.kill('SIGKILL'),
  );
  await killed;

  const squatter = createServer().listen(0, '127.0.0.1');
  await once(squatter, 'listening');
  const port = String((squatter.address() as AddressInfo).port);
  const second = await runCommand(['start'], { ...env, TOOLGATE_GATEWAY_PORT: port });
  squatter.close();
  expect(second.code).toBe(1);
  expect(second.stderr).toContain(`TOOLGATE_GATEWAY_PORT: port ${port} is already in use`);

  const toolgate = await startEmbedded({ env });
  try {
    expect((await runPrintedCurl(toolgate)).choices[0].message.content).toContain('Ada Example');
  } finally {
    await toolgate.stop();
  }
}, 240_000);

it('depends only on the packages that the build leaves outside, each at the version that is tested', () => {
  const { dependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const outside = readdirSync(DIST)
    .filter((file) => file.endsWith('.js'))
    .flatMap((file) => readFileSync(join(DIST, file), 'utf8').match(IMPORTED_PACKAGE) ?? [])
    .filter((name) => !isBuiltin(name));
  const manifests = outside.map((name) =>
    JSON.parse(readFileSync(join(ROOT, 'node_modules', name, 'package.json'), 'utf8')),
  );
  expect(dependencies).toEqual(Object.fromEntries(manifests.map(({ name, version }) => [name, version])));
  // Nothing could pin what they depend on in turn.
  expect(manifests.flatMap((manifest) => Object.keys(manifest.dependencies ?? {}))).toEqual([]);
});

it('loads neither the database client nor the policy app into a gateway', () => {
  const imported = new Set<string>();
  const follow = (file: string): void => {
    const code = readFileSync(join(DIST, file), 'utf8');
    // The bundler heads each package's code with its path.
    for (const [, name] of code.matchAll(/^\/\/ .*node_modules\/((?:@[^/]+\/)?[^/]+)/gm)) imported.add(name!);
    for (const [, name] of code.matchAll(/^(?:import|} from|import .* from) "(.+)";$/gm)) {
      if (imported.has(name!)) continue;
      imported.add(name!);
      if (name!.startsWith('./')) follow(name!);
    }
  };
  follow('toolgate.js');
  expect(imported).not.toContain('zod');
  follow(/\.\/gateway-\w+\.js/.exec(readFileSync(join(DIST, 'toolgate.js'), 'utf8'))![0]);
  expect(imported).toContain('@nestjs/core');
  expect([...imported].filter((name) => /prisma|pglite|^pg$/.test(name))).toEqual([]);
});
