import { governedTenant } from '../systems';
import { runTurns } from './run-turns';
import { median, memoryDuring, type Stage } from './stage';

const PARTS = 5;

/** Memory rises and falls with each collection, so each fifth of the turns is judged by its median. */
export async function flatMemory(stage: Stage): Promise<void> {
  const { toolgate, upstream, report } = stage;
  const count = stage.sized(100_000 / PARTS);
  const tenants = [await governedTenant(toolgate, upstream)];
  const levels: number[] = [];
  await runTurns(stage, { count, tenants });
  for (let part = 1; part <= PARTS; part++) {
    levels.push(median(await memoryDuring(toolgate.gateways[0], () => runTurns(stage, { count, tenants }))));
    report(`memory up to turn ${part * count}`, levels.at(-1)!, 'MB');
  }
  report('growth from the first part to the last', (levels.at(-1)! / levels[0]! - 1) * 100, '%', 5);
}
