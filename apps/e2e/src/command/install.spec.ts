import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from '@toolgate/testing';
import { ROOT, runProgram, startEmbedded } from '../harness';
import { runPrintedCurl } from './welcome.fixture';

const INSTALL_TIMEOUT_MS = 300_000;
const folder = temporaryFolder('install');
const source = join(folder.path, 'source');
const app = join(folder.path, 'app');
/** Keeps the install scripts of dependencies off the network. */
const env = { SCARF_ANALYTICS: 'false' };

async function succeed(cwd: string, ...command: string[]): Promise<string> {
  const { code, stdout, stderr } = await runProgram(command, { cwd, env, timeout: INSTALL_TIMEOUT_MS });
  if (code !== 0) throw new Error(`${command.join(' ')} exited with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

// The files of the working tree, with nothing built. An install from a git URL packs a clone in this same way.
beforeAll(async () => {
  const files = await succeed(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of files.split('\0').filter((name) => name && existsSync(join(ROOT, name)))) {
    cpSync(join(ROOT, file), join(source, file));
  }
  symlinkSync(join(ROOT, 'node_modules'), join(source, 'node_modules'));
  const tarball = join(source, (await succeed(source, 'npm', 'pack', '--silent')).trim());
  mkdirSync(app);
  await succeed(app, 'npm', 'install', '--prefix=.', '--prefer-offline', '--no-audit', '--no-fund', tarball);
}, INSTALL_TIMEOUT_MS);
afterAll(() => folder.remove());

it("installed from a tarball, runs the first start's own `curl` and serves the console", async () => {
  const toolgate = await startEmbedded({ command: [join(app, 'node_modules/.bin/toolgate')], cwd: app });
  try {
    expect((await runPrintedCurl(toolgate)).choices[0].message.content).toContain('Ada Example');
    expect(await (await fetch(toolgate.policies[0].url)).text()).toContain('<script type="module"');
  } finally {
    await toolgate.stop();
  }
}, 120_000);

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
  expect(JSON.parse(await succeed(app, 'node', 'app.mjs'))).toEqual([
    { type: 'mcp', server_label: 'desk', allowed_tools: ['find'] },
  ]);
});
