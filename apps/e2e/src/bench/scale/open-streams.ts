import { equal, ok } from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '@toolgate/testing';
import { governedTenant } from '../systems';
import { workloads, type Workload } from '../workloads';
import { runTurns } from './run-turns';
import { memoryDuring, usageOf, type Stage } from './stage';

const HOLD_SECONDS = 10;

const streamedTurn: Workload = {
  request: (prompt) => ({ ...workloads.tool.request(prompt), stream: true }),
  isRight: (prompt, reply) => workloads.stream.isRight(`record ${prompt}`, reply),
};

/** All streams start at once. Each makes a tool call and gets 200 chunks, and then the model keeps it waiting. */
export async function openStreams(stage: Stage): Promise<void> {
  const { toolgate, upstream, shape, report } = stage;
  const [gateway] = toolgate.gateways;
  const count = stage.sized(2000);
  const tenants = [await governedTenant(toolgate, upstream)];
  report('memory before', usageOf(gateway).memoryMb, 'MB');

  const held: (() => void)[] = [];
  shape.beforeStreamEnd = () => new Promise((release) => held.push(release));
  let ended = false;
  async function hold(): Promise<void> {
    await eventually(() => ended || equal(held.length, count, 'streams that are open'), { timeoutMs: 120_000 });
    const before = usageOf(gateway).cpuMs;
    await sleep(HOLD_SECONDS * 1000);
    ok(!ended, 'The streams ended while they were held.');
    report('CPU while they wait', (usageOf(gateway).cpuMs - before) / HOLD_SECONDS / 10, '% of a core');
    for (const release of held) release();
  }
  const turns = () => runTurns(stage, { count, tenants, workload: streamedTurn, connections: count });
  const samples = await memoryDuring(gateway, () => Promise.all([turns().finally(() => (ended = true)), hold()]));
  report(`peak memory with ${count} open streams`, Math.max(...samples), 'MB', 500);
}
