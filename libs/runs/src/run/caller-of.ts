import type { RunStore } from '@toolgate/contracts';
import { RunMemory, scopeOf, type Caller, type Principal } from '@toolgate/tool-call';

export function callerOf(
  store: RunStore,
  principal: Principal,
  run: Pick<Caller, 'runId' | 'context' | 'model' | 'prompt' | 'transcript'>,
): Caller {
  const { conversation } = run.context;
  const scope = scopeOf(principal);
  return {
    memory: new RunMemory(conversation === null ? null : (taint) => store.conversation({ scope, conversation, taint })),
    policy: () => principal.policy(),
    gatewayUrl: principal.gatewayUrl,
    elicitation: principal.elicitation,
    scope,
    ...run,
  };
}
