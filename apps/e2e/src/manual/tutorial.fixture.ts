import { match } from 'node:assert';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, ServerProcess, temporaryFolder } from '@toolgate/testing';
import { cleanEnv, ROOT, runProgram, type Settings } from '../harness';

/**
 * Where `toolgate` comes from. With `install` (a clone's folder, a tarball or a git URL) the page's own `npm install`
 * lines run. With `command` they are left out, and the page's libraries are those of this checkout.
 */
export type TutorialSetUp = ({ install: string } | { command: string[] }) & { env?: Settings };

interface Step {
  language: string;
  code: string;
  /** What the page shows it to print. */
  shown?: string;
}

const LIBRARIES = ['@modelcontextprotocol', 'zod', 'openai'];
/** The commands that the reader leaves running, each in a terminal of its own. */
const SERVERS = /^(toolgate start|node warehouse\.mjs)$/m;
const INSTALL_TIMEOUT_MS = 900_000;

/** Does what docs/tutorial.md says, in a new folder outside the checkout. Throws where the output is not what it shows. */
export async function followTutorial(setUp: TutorialSetUp): Promise<void> {
  const [gateway, policy, warehouse] = [await freePort(), await freePort(), await freePort()].map(String);
  const env = { ...setUp.env, TOOLGATE_GATEWAY_PORT: gateway, TOOLGATE_POLICY_PORT: policy };
  const page = readFileSync(join(ROOT, 'docs/tutorial.md'), 'utf8');
  const [installing, ...steps] = stepsOf(
    page.replace(/\b80(80|90)\b/g, (port) => (port === '8080' ? gateway! : warehouse!)),
  );
  const parent = temporaryFolder('tutorial');
  const cwd = join(parent.path, 'toolgate-tutorial');
  const servers: ServerProcess[] = [];
  let exported = '';
  let printed = '';
  try {
    if ('command' in setUp) linkPrograms(cwd, setUp.command);
    else await run(installing!.code.replace('/path/to/toolgate', quoted(setUp.install)), undefined, parent.path, env);

    for (const { language, code, shown } of steps) {
      if (language !== 'sh') {
        writeFileSync(join(cwd, /^\S+ (\S+)/.exec(code)![1]!), code);
      } else if (SERVERS.test(code)) {
        const server = new ServerProcess({
          command: 'sh',
          args: ['-ec', code.replace(SERVERS, 'exec $1')],
          cwd,
          env: cleanEnv(env),
          ready: (output) => assertShows(output, shown!),
        });
        servers.push(server);
        await server.start();
        printed += server.output;
      } else {
        const copied = code
          .replace('YOUR_API_KEY', () => /\btgk_\w+/.exec(printed)![0])
          .replace('APPROVAL_ID', () => /\bapr_\w+/.exec(printed)![0]);
        printed += await run(exported + copied, shown, cwd, env);
        exported += copied.match(/^export .*\n/gm)?.join('') ?? '';
      }
    }
    match(servers[1]!.output, /^The warehouse is open\.\nShipped 5 to Oslo.*\nShipped 400 to Lima.*\n$/);
  } finally {
    await Promise.all(servers.map((server) => server.kill()));
    parent.remove();
  }
}

function stepsOf(page: string): Step[] {
  const blocks = page.matchAll(/^```(sh|js|yaml)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?/gms);
  return Array.from(blocks, ([, language, code, shown]) => ({ language: language!, code: code!, shown }));
}

function linkPrograms(folder: string, command: string[]): void {
  const modules = join(folder, 'node_modules');
  mkdirSync(join(modules, '.bin'), { recursive: true });
  writeFileSync(join(modules, '.bin/toolgate'), `#!/bin/sh\nexec ${command.map(quoted).join(' ')} "$@"\n`, {
    mode: 0o755,
  });
  for (const name of LIBRARIES) symlinkSync(join(ROOT, 'node_modules', name), join(modules, name));
}

async function run(script: string, shown: string | undefined, cwd: string, env: Settings): Promise<string> {
  const { code, stdout, stderr } = await runProgram(['sh', '-ec', script], { cwd, env, timeout: INSTALL_TIMEOUT_MS });
  const output = stdout + stderr;
  if (code !== (shown?.startsWith('FAILED') ? 1 : 0)) throw new Error(`${script}exited with ${code}:\n${output}`);
  if (shown) assertShows(output, shown);
  return output;
}

/** On the page, `…` stands for any text, and the width of a gap does not matter. */
function assertShows(output: string, shown: string): void {
  const parts = shown.trim().split('…');
  const escaped = parts.map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/\s+/g, '\\s+'));
  match(output, new RegExp(escaped.join('.*?'), 's'));
}

const quoted = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;
