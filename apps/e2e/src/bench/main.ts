import { existsSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { freePort } from '@toolgate/testing';
import { Command, Option } from 'commander';
import { agentWorkloads } from './agent-workloads';
import { goals, runGoals } from './goals';
import { measure } from './measure';
import { newReport } from './report';
import { runScale, scaleChecks, scaleModes } from './scale/run-scale';
import { startScript, systems, upstreamOn, type System } from './systems';
import { workloads as smallWorkloads } from './workloads';

const workloads = { ...smallWorkloads, ...agentWorkloads };
const choice = (flags: string, names: string[], fallback = names) => new Option(flags).choices(names).default(fallback);
const command: Command = new Command('npm run bench --')
  .description('Runs each system in turn against the same mock model and MCP server, and checks every answer.')
  .addOption(choice('--systems <names...>', Object.keys(systems), ['floor', 'sdk-loop', 'embedded']))
  .addOption(choice('--workloads <names...>', Object.keys(workloads)))
  .option('--seconds <n>', 'how long to measure each pair', Number, 15)
  .option('--warm-up-seconds <n>', 'how long to run each pair before that', Number, 15)
  .option('--connections <n>', 'requests in flight; an agent turn has at most 8', Number, 32)
  .option('--url <url>', 'also measure the gateway with this base URL, ending in /v1')
  .option('--pid <pids...>', "that gateway's processes")
  .option('--header <lines...>', 'headers that it needs, as NAME:VALUE', [])
  .option('--model-port <port>', 'a fixed port for the mock model (/v1), to configure that gateway with')
  .option(
    '--mcp-port <port>',
    'the same for the MCP server (/mcp), which it must know as "shop", and /mcp/desk as "desk"',
  )
  .addOption(new Option('--goals [names...]', 'check these goals instead, or all').choices(Object.keys(goals)))
  .addOption(
    new Option('--scale [names...]', 'run these scale checks instead, or all').choices(Object.keys(scaleChecks)),
  )
  .addOption(choice('--modes <names...>', Object.keys(scaleModes), ['embedded']))
  .option('--share <n>', "of the scale checks' full sizes, for a quick try", Number, 1);
const options = command.parse().opts();
const { seconds, warmUpSeconds, connections, share } = options;
if (![seconds, warmUpSeconds, connections, share].every((value) => value > 0))
  command.error('Numbers must be above 0.');
if (options.url && !options.pid) command.error('--url needs --pid, to count CPU.');
for (const pid of [process.pid, ...(options.pid ?? [])]) {
  if (!existsSync(`/proc/${pid}/stat`)) command.error(`CPU time is read from /proc, which has no process ${pid}.`);
}

const machine = `Node ${process.version}, ${availableParallelism()} × ${cpus()[0]?.model}`;
if (options.goals || options.scale) {
  console.log(machine);
  const { report, missed } = newReport();
  const chosen = (names: any, all: object) => (names === true ? Object.keys(all) : names);
  if (options.goals) await runGoals(chosen(options.goals, goals), report);
  if (options.scale) await runScale({ names: chosen(options.scale, scaleChecks), modes: options.modes, share }, report);
  if (missed() > 0) command.error(`\nMissed: ${missed()}`);
  process.exit();
}

const ports = [options.modelPort ?? (await freePort()), options.mcpPort ?? (await freePort())];
const upstream = upstreamOn(ports);
const mocks = await startScript('upstream', ports);

function otherGateway(): System {
  const headers = Object.fromEntries(options.header.map((line: string) => line.split(/:\s*(.*)/, 2)));
  return { url: options.url, headers: () => headers, pids: options.pid.map(Number), stop: async () => {} };
}

const printRow = ([workload, system, ...figures]: string[]) =>
  console.log(workload!.padEnd(16) + system!.padEnd(17) + figures.map((figure) => figure.padStart(11)).join(''));

console.log(`${machine}, ${connections} connections\n`);
printRow(['workload', 'system', 'CPU ms/req', '× floor', 'req/s', 'p50 ms', 'p99 ms', 'memory MB']);
const names: (keyof typeof systems | 'other')[] = [...options.systems, ...(options.url ? ['other'] : [])];
const started: System[] = [];
try {
  for (const name of names) started.push(name === 'other' ? otherGateway() : await systems[name](upstream));
  for (const workload of options.workloads as (keyof typeof workloads)[]) {
    const measured = await measure(started, workloads[workload], { seconds, warmUpSeconds, connections });
    const floorCpuMs = measured[names.indexOf('floor')]?.cpuMsPerRequest;
    for (const [index, figures] of measured.entries()) {
      printRow([
        workload,
        names[index]!,
        figures.cpuMsPerRequest.toFixed(3),
        floorCpuMs ? (figures.cpuMsPerRequest / floorCpuMs).toFixed(2) : '-',
        figures.requestsPerSecond.toFixed(0),
        figures.p50Ms.toFixed(1),
        figures.p99Ms.toFixed(1),
        figures.memoryMb.toFixed(0),
      ]);
    }
  }
} finally {
  await Promise.all([...started.map((system) => system.stop()), mocks.kill()]);
}
