import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { temporaryFolder } from '@toolgate/testing';
import { Command } from 'commander';
import { startEmbedded } from '../harness/embedded';
import { checkExamples } from './check-examples';
import { checkGitHub } from './check-github';

/** Later versions of Prism need a later Node. */
const PACKAGES = { '@stoplight/prism-cli': '5.14.2', '@readme/oas-examples': '8.2.2', '@octokit/openapi': '24.0.0' };

const command = new Command('npm run rest-apis --')
  .description(
    "Has Prism judge the requests that are built for example OpenAPI documents, and loads GitHub's document.",
  )
  .option('--folder <path>', 'installs the packages here and keeps them, in place of a temporary folder')
  .option('--only <text>', "only the documents whose path holds this; 'github' for GitHub's", '');
const { folder, only } = command.parse().opts<{ folder?: string; only: string }>();

const installed = resolve(folder ?? temporaryFolder('rest-apis').path);
const modules = join(installed, 'node_modules');
const missing = Object.entries(PACKAGES).filter(([name]) => !existsSync(join(modules, name)));
if (missing.length > 0) {
  mkdirSync(installed, { recursive: true });
  const flags = ['--prefix', installed, '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
  execFileSync('npm', ['install', ...flags, ...missing.map((each) => each.join('@'))], { stdio: 'inherit' });
}

const toolgate = await startEmbedded();
const faults: string[] = [];
try {
  if (only !== 'github') faults.push(...(await checkExamples(toolgate, modules, only)));
  if ('github'.includes(only)) faults.push(...(await checkGitHub(toolgate, modules)));
} finally {
  await toolgate.stop();
}
for (const fault of faults) console.log(`FAILED: ${fault}`);
process.exit(faults.length > 0 ? 1 : 0);
