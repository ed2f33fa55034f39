import type { RunScope } from '@toolgate/contracts';
import { RunMemory, type CallContext, type Caller } from '@toolgate/tool-call';
import type { Exchange } from '../http/exchange';
import type { Services } from '../open-services';

export function scopeOf({ grant }: Exchange, { user }: Pick<CallContext, 'user'>): RunScope {
  return { tenant: grant.snapshot.tenant, key: grant.key.name, user };
}

export function callerOf(
  { snapshots, plane }: Services,
  exchange: Exchange,
  run: Pick<Caller, 'context' | 'model' | 'prompt'>,
): Caller {
  const { conversation } = run.context;
  const scope = scopeOf(exchange, run.context);
  return {
    runId: exchange.runId,
    memory: new RunMemory(
      conversation === null ? null : (facts) => plane.runs.conversation({ scope, conversation, facts }),
    ),
    policy: () => snapshots.current(exchange.grant),
    ...run,
  };
}
