import type { RunScope } from '@toolgate/contracts';
import { isAsking, type CallState, type Principal } from '@toolgate/tool-call';
import { approverOf, awaitedBy } from '../journal/journal-state';
import type { Client } from '../ports/client';
import type { EngineParts } from '../ports/engine-parts';

/** A notice may be lost, so the approvals are also read this often. */
const POLL_MS = 1000;

interface Awaited {
  readonly scope: RunScope;
  /** A call on `/mcp` has no run. */
  readonly runId: string | null;
  readonly states: readonly CallState[];
}

/** Milliseconds left to wait for an approver. A wait ends with the user's token, so no call is let out after that. */
export function timeToWait({ identity }: Principal, client: Client, deadline: number): number {
  return Math.min(client.mayWaitUntil(deadline), identity ? identity.expiresAt - Date.now() : Infinity);
}

/**
 * True once any of the calls has its decision or its answers, or the run is withdrawn; false once `mayWait` gives no
 * more time, in milliseconds.
 */
export async function awaitDecision(engine: EngineParts, awaited: Awaited, mayWait: () => number): Promise<boolean> {
  let wake = (): void => {};
  const ids = awaited.states.map(awaitedBy);
  const unsubscribe = engine.notices.subscribe((notice) => {
    if (notice.type === 'approval_changed' && ids.includes(notice.approval_id)) wake();
    if (notice.type === 'pause_changed' && ids.includes(notice.id)) wake();
  });
  try {
    for (;;) {
      const woken = new Promise<void>((resolve) => (wake = resolve));
      // The approvals are stored, so an outage costs the wait nothing but time.
      if (await isOver(engine, awaited).catch(() => false)) return true;
      if (mayWait() <= 0) return false;
      const timer = setTimeout(wake, Math.min(mayWait(), POLL_MS));
      await woken;
      clearTimeout(timer);
    }
  } finally {
    unsubscribe();
  }
}

/** Of the calls that wait for the user, those that have no need to any more. */
export async function answeredCalls(
  { tools }: EngineParts,
  scope: RunScope,
  states: readonly CallState[],
): Promise<CallState[]> {
  const asking = states.filter(isAsking);
  const pauses = await Promise.all(asking.map(({ asks: { id } }) => tools.paused.store.read({ scope, id })));
  return asking.filter((_, at) => pauses[at]?.status !== 'waiting');
}

async function isOver(engine: EngineParts, { scope, runId, states }: Awaited): Promise<boolean> {
  const { store: runs } = engine;
  if ((await answeredCalls(engine, scope, states)).length > 0) return true;
  const ids = states.flatMap((state) => approverOf(state) ?? []);
  // An approval that another run shares stays pending when this one is withdrawn.
  const run = runId === null ? undefined : await runs.view({ scope, run_id: runId });
  if (run === null || run?.status === 'withdrawn' || run?.status === 'unknown') return true;
  const approvals = run?.approvals ?? (await runs.approvals({ scope, ids }));
  return ids.some((id) => !approvals.some((approval) => approval.id === id && approval.status === 'pending'));
}
