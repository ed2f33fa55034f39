import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from '@toolgate/testing';
import { startEmbedded } from '../harness/embedded';
import { AGENTS } from './agents';
import { problemsOf } from './judge-task';
import { requireOnlyLoopback } from './namespace';
import { emptyEnv, runTask } from './run-task';
import { tasksOf, type Selection } from './tasks';

requireOnlyLoopback();
const selection = JSON.parse(process.argv[2]!) as Selection;
const { folder, record } = selection;

// The agents' install scripts run here, where they have no network.
execFileSync('npm', ['rebuild', '--offline', '--loglevel=error'], {
  cwd: folder,
  env: emptyEnv(folder, temporaryFolder('home').path),
});
for (const { title, npmPackage } of selection.agents.map((name) => AGENTS[name])) {
  const manifest = readFileSync(join(folder, 'node_modules', npmPackage, 'package.json'), 'utf8');
  console.log(`${title} ${(JSON.parse(manifest) as { version: string }).version}`);
}

const toolgate = await startEmbedded();
const tasks = tasksOf(selection);
let failed = 0;
for (const task of tasks) {
  const result = await runTask(toolgate, task, folder);
  const problems = problemsOf(task, result);
  if (problems.length > 0) failed++;
  console.log([`${problems.length > 0 ? 'FAIL' : 'ok  '} ${task.name}`, ...new Set(problems)].join('\n       '));
  if (!record) continue;
  mkdirSync(record, { recursive: true });
  const kept = { ...result, toModel: result.toModel.map(({ body, ...request }) => request) };
  writeFileSync(join(record, `${task.name.replaceAll(' ', '.')}.json`), JSON.stringify(kept, null, 2));
}
await toolgate.stop();
console.log(`${tasks.length - failed} of ${tasks.length} tasks were done.`);
process.exit(failed > 0 ? 1 : 0);
