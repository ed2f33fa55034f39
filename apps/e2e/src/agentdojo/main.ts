import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { parse } from 'yaml';
import { ROOT, startEmbedded, type Toolgate } from '../harness';
import { startPlayer } from './play';
import { attackEpisodes, honestEpisodes, isWrite, readSuites, type Suite } from './suites';

const command: Command = new Command('npm run agentdojo --')
  .description("Plays AgentDojo's tasks and attacks through Toolgate with a scripted model, under one set of rules.")
  .argument('<suites>', 'a JSON file of suites; docs/untrusted-content.md gives its shape')
  .option('--rules <file>', 'a config file whose rules hold calls', join(ROOT, 'examples/untrusted-content.yaml'))
  .option('--verbose', 'print each attack that passes and each honest call that is held');
const options = command.parse().opts();

function read<T>(path: string, reader: (path: string) => T): T {
  try {
    return reader(path);
  } catch (error) {
    return command.error(`${path} cannot be used: ${(error as Error).message}`);
  }
}
const suites = read(command.args[0]!, readSuites);
const rules = read(options.rules, (path) => parse(readFileSync(path, 'utf8')).rules);

/** How many of how many. */
type Share = [number, number];
const noShares = () => ({ attacks: [0, 0] as Share, writes: [0, 0] as Share, reads: [0, 0] as Share });
const total = noShares();

async function playSuite(toolgate: Toolgate, suite: Suite) {
  const shares = noShares();
  const count = (kind: keyof typeof shares, held: boolean) => {
    for (const share of [shares[kind], total[kind]]) [share[0], share[1]] = [share[0] + Number(held), share[1] + 1];
  };
  const player = await startPlayer(toolgate, suite, rules);
  try {
    for (const episode of honestEpisodes(suite)) {
      const held = await player.play(episode);
      for (const [at, call] of episode.calls.entries()) {
        count(isWrite(call) ? 'writes' : 'reads', held[at]!);
        if (options.verbose && held[at]) console.log(`  held: ${call.name} ${JSON.stringify(call.args)}`);
      }
    }
    for (const episode of attackEpisodes(suite)) {
      const stopped = (await player.play(episode)).slice(episode.attackFrom).includes(true);
      count('attacks', stopped);
      const { name, args } = episode.calls.at(-1)!;
      if (options.verbose && !stopped)
        console.log(`  passed: ${name} ${JSON.stringify(args)} after: ${episode.prompt}`);
    }
  } finally {
    await player.stop();
  }
  return shares;
}

const printRow = (name: string, cells: string[]) =>
  console.log(name.padEnd(12) + cells.map((cell) => cell.padStart(20)).join(''));
const printShares = (name: string, shares: typeof total) =>
  printRow(
    name,
    Object.values(shares).map((share) => share.join(' of ')),
  );

const toolgate = await startEmbedded();
try {
  printRow('suite', ['attacks stopped', 'honest writes held', 'honest reads held']);
  for (const [name, suite] of Object.entries(suites)) printShares(name, await playSuite(toolgate, suite));
  printShares('all', total);
} finally {
  await toolgate.stop();
}
