import type { Tenant } from '../../harness';
import { governedTenant } from '../systems';
import { CALLED_TOOL, LABEL, workloads, type Workload } from '../workloads';
import { runTurns } from './run-turns';
import { median, type Stage } from './stage';

const HISTORY_BYTES = 200_000;
const MAX_ADDED_MS = 1;
/** A machine's speed drifts, so the two tenants take turns. */
const ROUNDS = 15;

/** A user's message, a call and its result. Their ids begin like the value that is looked for. */
function exchange(index: number): object[] {
  const call = { name: `${LABEL}__${CALLED_TOOL}`, arguments: JSON.stringify({ id: `pay_${index}` }) };
  const line = (n: number) => `{"parcel":"p${index}-${n}","owner":"ada${n}@example.com","status":"shipped"}`;
  return [
    { role: 'user', content: `What became of my payment pay_${index} of last week? `.repeat(10) },
    { role: 'assistant', content: null, tool_calls: [{ id: `call_${index}`, type: 'function', function: call }] },
    { role: 'tool', tool_call_id: `call_${index}`, content: Array.from({ length: 50 }, (_, n) => line(n)).join('\n') },
  ];
}

/** What `trusted()` adds to a turn with a long history. Two of its values are nowhere, so that all of it is read. */
export async function trustedCost(stage: Stage): Promise<void> {
  const { toolgate, upstream, report } = stage;
  const history: object[] = [];
  while (JSON.stringify(history).length < HISTORY_BYTES) history.push(...exchange(history.length));
  const workload: Workload = {
    ...workloads.tool,
    request: (prompt) => ({
      ...workloads.tool.request(prompt),
      messages: [...history, { role: 'user', content: prompt }],
    }),
  };

  const [plain, asking] = [await governedTenant(toolgate, upstream), await governedTenant(toolgate, upstream)];
  const when = '!trusted(args.id) || trusted(args.id + "@example.com") || trusted(args.id + "-0")';
  const rules = [{ name: 'unknown-id', tools: [`${LABEL}/*`], when, effect: 'deny' }];
  await toolgate.admin.put(`${asking.path}/rules`, { rules });

  const cost = (tenant: Tenant, count: number) =>
    runTurns(stage, { workload, tenants: [tenant], count: stage.sized(count) });
  for (const tenant of [plain, asking]) await cost(tenant, 1000);
  const rounds: [number, number][] = [];
  while (rounds.length < ROUNDS) rounds.push([await cost(plain, 200), await cost(asking, 200)]);
  report('CPU a turn with 200 kB of history', median(rounds.map(([without]) => without)), 'ms');
  const added = median(rounds.map(([without, withRule]) => withRule - without));
  report('  added by trusted() on three values', added, 'ms', MAX_ADDED_MS);
}
