import { governedTenant } from '../systems';
import { LABEL, toolsOf, workloads, type Workload } from '../workloads';
import { runTurns } from './run-turns';
import type { Stage } from './stage';

/** Ten times the size may cost ten times as much. */
const MAX_RATIO = 10;

interface Dimension {
  unit: string;
  sizes: number[];
  /** Shapes the mocks for this size, and gives the turn to send. */
  prepare(stage: Stage, size: number): Workload;
}

const earlierMessage = (index: number) => ({
  role: index % 2 === 0 ? 'user' : 'assistant',
  content: `Message ${index}. ${'What became of my order of last week? '.repeat(13)}`,
});

const DIMENSIONS: Dimension[] = [
  {
    unit: 'tools',
    sizes: [20, 200, 2000],
    prepare({ shape }, size) {
      shape.tools = toolsOf(size);
      return workloads.tool;
    },
  },
  {
    unit: 'messages of history',
    sizes: [20, 200, 2000],
    prepare(_, size) {
      const history = Array.from({ length: size }, (_, index) => earlierMessage(index));
      const request = (prompt: string) => ({
        model: 'mock',
        messages: [...history, { role: 'user', content: prompt }],
        tools: [{ type: 'mcp', server_label: LABEL }],
      });
      return { ...workloads.tool, request };
    },
  },
  {
    unit: 'kB of result',
    sizes: [10, 100, 1000],
    prepare({ shape }, size) {
      shape.resultTail = '\nStatus "shipped", owner ada@example.com, 2 parcels'.repeat(size * 20).slice(0, size * 1000);
      return workloads.tool;
    },
  },
];

export async function costBySize(stage: Stage): Promise<void> {
  const { toolgate, upstream, shape, report } = stage;
  const usual = { ...shape };
  await runTurns(stage, { count: stage.sized(10_000), tenants: [await governedTenant(toolgate, upstream)] });
  for (const { unit, sizes, prepare } of DIMENSIONS) {
    let smaller: number | undefined;
    for (const [step, size] of sizes.entries()) {
      Object.assign(shape, usual);
      const workload = prepare(stage, size);
      const turns = { workload, tenants: [await governedTenant(toolgate, upstream)] };
      const count = stage.sized(3200 / 4 ** step);
      await runTurns(stage, { ...turns, count: Math.ceil(count / 2) });
      const cpuMs = await runTurns(stage, { ...turns, count });
      report(`CPU a turn with ${size} ${unit}`, cpuMs, 'ms');
      if (smaller) report('  against a tenth of that size', cpuMs / smaller, '×', MAX_RATIO);
      smaller = cpuMs;
    }
  }
}
