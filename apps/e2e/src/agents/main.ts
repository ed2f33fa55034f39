import { resolve } from 'node:path';
import { temporaryFolder } from '@toolgate/testing';
import { Command, Option } from 'commander';
import { AGENTS } from './agents';
import { installAgents } from './install-agents';
import { namespaceProblem, runInNamespace } from './namespace';
import { KINDS, ROUTES, type Selection } from './tasks';

const choice = (flags: string, description: string, values: readonly string[]): Option =>
  new Option(flags, description).choices(values).default(values, 'all');

const command = new Command('npm run agents --')
  .description('Gives Claude Code and Codex CLI a task through Toolgate, in a network that has only loopback.')
  .option('--folder <path>', 'installs the agents here and keeps them, in place of a temporary folder')
  .addOption(choice('--agents <names...>', 'which agents to run', Object.keys(AGENTS)))
  .addOption(choice('--kinds <kinds...>', 'the kinds of provider', KINDS))
  .addOption(choice('--routes <routes...>', 'how the agent reaches the MCP server', ROUTES))
  .option('--record <path>', "writes each task's requests and output to this folder");
const { folder, record, ...chosen } = command.parse().opts<Partial<Selection> & Omit<Selection, 'folder'>>();

const problem = namespaceProblem();
if (problem) {
  command.error(
    `The agents run only in a network namespace, and none could be made: ${problem}\n` +
      'This needs Linux, `unshare` (util-linux), `ip` (iproute2), and the right to make user namespaces.',
  );
}

const installed = resolve(folder ?? temporaryFolder('agents').path);
installAgents(
  chosen.agents.map((name) => AGENTS[name].npmPackage),
  installed,
);
const selection: Selection = { ...chosen, folder: installed, record: record && resolve(record) };
process.exit(
  runInNamespace([process.execPath, resolve(import.meta.dirname, 'tasks.process.js'), JSON.stringify(selection)]),
);
