import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from '@toolgate/testing';
import { ROOT, runProgram, startEmbedded } from '../harness';
import { runPrintedCurl } from './welcome.fixture';

const INSTALL_TIMEOUT_MS = 300_000;
const folder = temporaryFolder('install');
const source = join(folder.path, 'source');

async function succeed(cwd: string, ...command: string[]): Promise<string> {
  const { code, stdout, stderr } = await runProgram(command, { cwd });
  if (code !== 0) throw new Error(`${command.join(' ')} exited with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

// A repository of the working tree as it stands, so that changes are tested before they are committed.
beforeAll(async () => {
  const files = await succeed(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of files.split('\0').filter((name) => name && existsSync(join(ROOT, name)))) {
    cpSync(join(ROOT, file), join(source, file));
  }
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  await succeed(source, 'git', 'init', '--quiet');
  await succeed(source, 'git', 'add', '--all');
  await succeed(source, 'git', ...identity, 'commit', '--quiet', '--no-verify', '--message', 'Test');
});
afterAll(() => folder.remove());

/** Installs into an empty folder, then runs the first start's own `curl` and opens the console. */
async function installAndRun(name: string, spec: string): Promise<string> {
  const app = join(folder.path, name);
  mkdirSync(app);
  await succeed(app, 'npm', 'install', '--prefix=.', '--prefer-offline', '--no-audit', '--no-fund', spec);
  const toolgate = await startEmbedded({ command: [join(app, 'node_modules/.bin/toolgate')], cwd: app });
  try {
    expect((await runPrintedCurl(toolgate)).choices[0].message.content).toContain('Ada Example');
    expect(await (await fetch(toolgate.policies[0].url)).text()).toContain('<script type="module"');
  } finally {
    await toolgate.stop();
  }
  return app;
}

it(
  'runs from an `npm pack` tarball, whose helper works with the types of the stock openai client',
  async () => {
    symlinkSync(join(ROOT, 'node_modules'), join(source, 'node_modules'));
    const tarball = (await succeed(source, 'npm', 'pack', '--silent')).trim();
    const app = await installAndRun('from-tarball', join(source, tarball));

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
    expect(JSON.parse(await succeed(app, 'node', 'app.mjs'))).toEqual([
      { type: 'mcp', server_label: 'desk', allowed_tools: ['find'] },
    ]);
  },
  INSTALL_TIMEOUT_MS,
);

it('runs from a git URL', () => installAndRun('from-git', `git+file://${source}`).then(() => {}), INSTALL_TIMEOUT_MS);
