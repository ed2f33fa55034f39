import type { Tenant } from '../../harness';
import { governedTenant } from '../systems';
import { CALLED_TOOL, LABEL, workloads, type Workload } from '../workloads';
import { runTurns } from './run-turns';
import { median, type Stage } from './stage';

const HISTORY_BYTES = 200_000;
const MAX_ADDED_MS = 1;
/** A machine's speed drifts, so each round measures the tenant without the rule before and after those with it. */
const ROUNDS = 31;
const TURNS = 32;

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

/** What `trusted()` adds to a turn with a long history. The value is nowhere, so that all of it is read. */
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

  const asking = async (when: string): Promise<Tenant> => {
    const tenant = await governedTenant(toolgate, upstream);
    const rules = [{ name: 'unknown-id', tools: [`${LABEL}/*`], when, effect: 'deny' }];
    await toolgate.admin.put(`${tenant.path}/rules`, { rules });
    return tenant;
  };
  const nowhere = 'trusted(args.id + "@example.com")';
  const plain = await governedTenant(toolgate, upstream);
  const one = await asking(nowhere);
  const three = await asking(`!trusted(args.id) || ${nowhere} || trusted(args.id + "-0")`);

  const cost = (tenant: Tenant, count = TURNS) =>
    runTurns(stage, { workload, tenants: [tenant], count, connections: 4 });
  for (const tenant of [plain, one, three]) await cost(tenant, stage.sized(400));
  const rounds: { without: number; added: number[] }[] = [];
  let before = await cost(plain);
  while (rounds.length < stage.sized(ROUNDS)) {
    const withRule = [await cost(one), await cost(three)];
    const after = await cost(plain);
    const without = (before + after) / 2;
    rounds.push({ without, added: withRule.map((each) => each - without) });
    before = after;
  }
  report('CPU a turn with 200 kB of history', median(rounds.map(({ without }) => without)), 'ms');
  report('  added by trusted()', median(rounds.map(({ added }) => added[0]!)), 'ms', MAX_ADDED_MS);
  report('  added by trusted() on three values', median(rounds.map(({ added }) => added[1]!)), 'ms');
}
