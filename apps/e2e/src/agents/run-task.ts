import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { startMcpServer, startModel, temporaryFolder, type ReceivedRequest } from '@toolgate/testing';
import type { Finished } from '../harness/command';
import type { Toolgate } from '../harness/toolgate';
import { documentedSetUp } from './documented-set-up';
import { DEPOT_TOOLS, errandScript, NOTE, PROMPT } from './errand';
import { startRecorder, type Recorded } from './recorder';
import type { Task } from './tasks';

const TIME_LIMIT_MS = 90_000;

export interface TaskRecord extends Finished {
  readonly toGateway: readonly Recorded[];
  readonly toModel: readonly ReceivedRequest[];
  readonly calls: readonly object[];
}

/** All that a program of the agents' gets of an environment. */
export function emptyEnv(folder: string, home: string): Record<string, string> {
  const programs = [join(folder, 'node_modules/.bin'), dirname(process.execPath), '/usr/bin', '/bin'];
  return { PATH: programs.join(':'), HOME: home, TMPDIR: join(home, 'tmp') };
}

/** Runs one agent on the errand, with a tenant, a model, a server and a home of its own. */
export async function runTask(toolgate: Toolgate, task: Task, folder: string): Promise<TaskRecord> {
  const { agent, kind, route } = task;
  const home = temporaryFolder('home');
  const cwd = join(home.path, 'project');
  for (const name of ['project', 'tmp']) mkdirSync(join(home.path, name));
  writeFileSync(join(cwd, 'note.txt'), `${NOTE}\n`);

  const model = await startModel({ kind, script: errandScript(task, join(cwd, 'note.txt')) });
  const server = await startMcpServer({ tools: DEPOT_TOOLS });
  const recorder = await startRecorder(toolgate.gateways[0].url);
  try {
    const { key } = await toolgate.admin.createTenant({
      providers: { model: { kind, base_url: model.url, api_key: 'provider-key', models: ['*'] } },
      sources: { depot: { url: server.url } },
      key: { attach: route === 'attached' ? ['depot'] : [] },
    });
    const { modelApi, mcp } = documentedSetUp(agent.title);
    const setUp = route === 'mcp' ? `${modelApi}\n${mcp}` : modelApi;
    const env = { ...emptyEnv(folder, home.path), ...agent.env, TOOLGATE_KEY: key };
    const finished = await runScript(agent.script({ setUp, prompt: PROMPT, model: task.model }), cwd, env);
    const calls = server.calls.map(({ name, args }) => ({ name, args: { ...args } }));
    return { ...finished, toGateway: recorder.requests, toModel: model.requests, calls };
  } finally {
    await Promise.all([model.stop(), server.stop(), recorder.stop(), home.remove()]);
  }
}

/** The script gets a process group, so that the time limit ends the agent and not only its shell. */
async function runScript(script: string, cwd: string, env: Record<string, string>): Promise<Finished> {
  const child = spawn('sh', ['-ec', script], { cwd, env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const limit = setTimeout(() => process.kill(-child.pid!, 'SIGKILL'), TIME_LIMIT_MS);
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  clearTimeout(limit);
  return { code: child.exitCode, stdout, stderr };
}
