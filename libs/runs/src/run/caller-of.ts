import type { RunStore } from '@toolgate/contracts';
import { keyReaches } from '@toolgate/decision';
import { RunMemory, scopeOf, type Caller, type Policy, type Principal } from '@toolgate/tool-call';

export function callerOf(
  store: RunStore,
  principal: Principal,
  run: Pick<Caller, 'runId' | 'context' | 'model' | 'prompt'>,
): Caller {
  const { conversation } = run.context;
  const scope = scopeOf(principal);
  return {
    memory: new RunMemory(conversation === null ? null : (taint) => store.conversation({ scope, conversation, taint })),
    policy: () => principal.policy(),
    gatewayUrl: principal.gatewayUrl,
    ...run,
  };
}

/** Whether the key could have been used to read a result that is marked as untrusted. */
export function reachesUntrusted({ snapshot, key }: Policy): boolean {
  return snapshot.sources.some(
    ({ label, untrusted, untrusted_tools }) => (untrusted || untrusted_tools.length > 0) && keyReaches(key, label),
  );
}
