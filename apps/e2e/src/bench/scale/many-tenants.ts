import { equal } from 'node:assert';
import { eventually } from '@toolgate/testing';
import type { Tenant } from '../../harness';
import { governedTenant } from '../systems';
import { runTurns } from './run-turns';
import { repeat, usageOf, type Stage } from './stage';

const TURNS_EACH = 20;

/** Each tenant has its own key, provider, source and rule, and they all take turns. */
export async function manyTenants(stage: Stage): Promise<void> {
  const { toolgate, upstream, report } = stage;
  const [gateway] = toolgate.gateways;
  const size = stage.sized(1000);
  const count = size * TURNS_EACH;
  const alone = { count, tenants: [await governedTenant(toolgate, upstream)] };
  await runTurns(stage, alone);
  const aloneMs = await runTurns(stage, alone);
  const aloneMb = usageOf(gateway).memoryMb;

  const tenants: Tenant[] = [];
  await repeat(size, 4, async () => tenants.push(await governedTenant(toolgate, upstream)));
  report("CPU of a tenant's first turn", await runTurns(stage, { count: size, tenants }), 'ms');
  await runTurns(stage, { count, tenants });
  const sharedMs = await runTurns(stage, { count, tenants });
  report('CPU a turn with one tenant', aloneMs, 'ms');
  report(`CPU a turn with ${size} tenants`, sharedMs, 'ms');
  report('  against one tenant', sharedMs / aloneMs, '×', 2);
  report('memory for each tenant', ((usageOf(gateway).memoryMb - aloneMb) * 1024) / size, 'kB', 500);

  await repeat(size, 4, (index) =>
    eventually(async () => {
      const calls = await tenants[index]!.calls({ outcome: 'ok' });
      equal(calls.length, 2 * TURNS_EACH + 1, `calls in the log of ${tenants[index]!.name}`);
    }),
  );
}
