import { ok } from 'node:assert';
import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import { eventually, ServerProcess, temporaryFolder } from '@toolgate/testing';
import { cleanEnv, embeddedSettings, ROOT, startEmbedded } from '../harness';
import { followTutorial } from '../manual/tutorial.fixture';
import { copySource, INSTALL_TIMEOUT_MS, NPM_SETTINGS, succeed } from './install.fixture';
import { runPrintedCurl } from './welcome.fixture';

const folder = temporaryFolder('install');
const source = join(folder.path, 'source');
const app = join(folder.path, 'app');
let tarball: string;
let installOutput: string;

beforeAll(async () => {
  await copySource(source);
  await succeed(source, 'git', 'init', '--quiet');
  await succeed(source, 'git', 'add', '--all');
  const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  await succeed(source, 'git', ...author, 'commit', '--quiet', '--message', 'The working tree');
  symlinkSync(join(ROOT, 'node_modules'), join(source, 'node_modules'));
  tarball = join(source, (await succeed(source, 'npm', 'pack', '--silent')).stdout.trim());
  mkdirSync(app);
  const { stdout, stderr } = await succeed(app, 'npm', 'install', '--prefix=.', '--loglevel=warn', tarball);
  installOutput = stdout + stderr;
}, INSTALL_TIMEOUT_MS);
afterAll(() => folder.remove());

it('installs from a tarball with no engine warning, and fetches only PGlite', () => {
  expect(installOutput).toContain('added 2 packages');
  expect(installOutput).not.toContain('EBADENGINE');
  expect(readdirSync(join(app, 'node_modules/@electric-sql'))).toEqual(['pglite']);
});

it("runs the first start's own `curl`, and serves the console and the API's page", async () => {
  const toolgate = await startEmbedded({ command: [join(app, 'node_modules/.bin/toolgate')], cwd: app });
  try {
    expect((await runPrintedCurl(toolgate)).choices[0].message.content).toContain('Ada Example');
    expect(await (await fetch(toolgate.policies[0].url)).text()).toContain('<script type="module"');
    const page = `${toolgate.gateways[0].url}/docs`;
    const files = (await (await fetch(page)).text()).match(/(?<=(src|href)=")\.\/[^"]+/g)!;
    const statuses = files.map(async (file) => (await fetch(new URL(file, page), { method: 'HEAD' })).status);
    expect(await Promise.all(statuses)).toEqual(files.map(() => 200));
  } finally {
    await toolgate.stop();
  }
}, 120_000);

it(
  'shows progress and then the welcome for `npm start` in a new clone, and logs for people in a terminal',
  async () => {
    const clone = join(folder.path, 'clone');
    await succeed(folder.path, 'git', 'clone', '--quiet', source, clone);
    const settings = await embeddedSettings(join(clone, '.toolgate'));
    const terminal = new ServerProcess({
      command: 'script',
      args: ['--quiet', '--flush', '--command', 'npm start', '/dev/null'],
      cwd: clone,
      env: cleanEnv({ ...NPM_SETTINGS, ...settings, npm_config_loglevel: undefined, npm_config_progress: 'false' }),
      ready: () => {},
    });
    const shown = () => stripVTControlCharacters(terminal.output).replaceAll('\r', '');
    await terminal.start();
    try {
      await eventually(() => ok(!terminal.running || shown().includes('Try it:')), { timeoutMs: INSTALL_TIMEOUT_MS });
      const lines = shown().match(/^[^>\n].*/gm)!;
      expect(lines.slice(0, 5)).toEqual([
        expect.stringMatching(/^Installing dependencies/),
        expect.stringMatching(/^added \d+ packages/),
        'Building…',
        'Creating the database…',
        'Toolgate is running.',
      ]);
      await fetch(`http://127.0.0.1:${settings.TOOLGATE_GATEWAY_PORT}/v1/models`);
      await eventually(() => expect(shown()).toMatch(/^\d\d:\d\d:\d\d INFO +gateway: .* status=401/m));
    } finally {
      await terminal.stop();
    }
  },
  INSTALL_TIMEOUT_MS,
);

it.each([
  ['a tarball', () => tarball],
  ['a git URL', () => `git+${pathToFileURL(source)}`],
])(
  'follows the tutorial, installed from %s',
  (_, install) => followTutorial({ install: install(), env: NPM_SETTINGS }),
  INSTALL_TIMEOUT_MS,
);

it('exports a helper that works with the types of the stock openai client', async () => {
  symlinkSync(join(ROOT, 'node_modules/openai'), join(app, 'node_modules/openai'));
  writeFileSync(
    join(app, 'app.mts'),
    `import type OpenAI from 'openai';
      import { mcpTool, runSummary } from 'toolgate';
      const tools: OpenAI.ChatCompletionTool[] = [mcpTool({ server_label: 'desk', allowed_tools: ['find'] })];
      export const status = (reply: OpenAI.ChatCompletion): string | undefined => runSummary(reply)?.status;
      // @ts-expect-error A label is required.
      mcpTool({});
      console.log(JSON.stringify(tools));`,
  );
  const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
  await succeed(app, 'node', tsc, '--strict', '--skipLibCheck', '--module', 'nodenext', 'app.mts');
  expect(JSON.parse((await succeed(app, 'node', 'app.mjs')).stdout)).toEqual([
    { type: 'mcp', server_label: 'desk', allowed_tools: ['find'] },
  ]);
});
