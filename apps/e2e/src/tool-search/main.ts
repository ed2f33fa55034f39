import { availableParallelism, cpus } from 'node:os';
import { Command } from 'commander';
import { measureLargeSource } from './large-source';
import { recallAt } from './recall';

const command: Command = new Command('npm run tool-search --')
  .description('Measures how well tool search finds, and what it costs. Exits 1 if a target is missed.')
  .option('--labelled <file>', 'tools, and tasks with the tools that each needs')
  .option('--github <file>', 'generated/api.github.com.json of the package @octokit/openapi')
  .option('--turns <n>', 'of each kind to measure, after as many to warm up', Number, 1000);
const { labelled, github, turns } = command.parse().opts();
if (!labelled && !github) command.error('Give --labelled, --github or both.');
if (!(turns >= 10)) command.error('--turns must be at least 10.');

function report(what: string, figure: string, isMet = true): void {
  console.log(`${what.padEnd(58)}${figure}${isMet ? '' : '   MISSED'}`);
  if (!isMet) process.exitCode = 1;
}

console.log(`Node ${process.version}, ${availableParallelism()} × ${cpus()[0]?.model}`);
if (labelled) {
  const { recall, tools, tasks } = await recallAt(5, labelled);
  report(`Recall@5 of ${tasks} tasks over ${tools} tools`, recall.toFixed(3), recall >= 0.36);
}
if (github) {
  const { tools, firstRoundBytes, searchMs, cpuMs } = await measureLargeSource(github, turns);
  report(`First round with ${tools} operations`, `${firstRoundBytes} bytes`, firstRoundBytes < 10_000);
  for (const [where, ms] of Object.entries(searchMs))
    report(`Warm search ${where}, median`, `${ms.toFixed(2)} ms`, ms < 5);
  report('CPU of a turn that calls one of 20 listed tools', `${cpuMs.listed.toFixed(2)} ms`);
  report('CPU of a turn that searches 20 tools and calls one', `${cpuMs.few.toFixed(2)} ms`);
  const ratio = cpuMs.all / cpuMs.listed;
  report(
    'CPU of one that searches them all and calls one',
    `${cpuMs.all.toFixed(2)} ms, ${ratio.toFixed(2)} × the first`,
    ratio <= 2,
  );
}
