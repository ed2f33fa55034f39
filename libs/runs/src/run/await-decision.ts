import type { RunScope, RunStore } from '@toolgate/contracts';
import type { Principal } from '@toolgate/tool-call';
import type { Client } from '../ports/client';
import type { EngineParts } from '../ports/engine-parts';

/** A notice may be lost, so the approvals are also read this often. */
const POLL_MS = 1000;

interface Awaited {
  readonly scope: RunScope;
  /** A call on `/mcp` has no run. */
  readonly runId: string | null;
  readonly ids: string[];
}

/** Milliseconds left to wait for an approver. A wait ends with the user's token, so no call is let out after that. */
export function timeToWait({ identity }: Principal, client: Client, deadline: number): number {
  return Math.min(client.mayWaitUntil(deadline), identity ? identity.expiresAt - Date.now() : Infinity);
}

/**
 * True once any of the approvals is no longer pending, or the run is withdrawn; false once `mayWait` gives no more
 * time, in milliseconds.
 */
export async function awaitDecision(
  { store, notices }: EngineParts,
  awaited: Awaited,
  mayWait: () => number,
): Promise<boolean> {
  let wake = (): void => {};
  const unsubscribe = notices.subscribe((notice) => {
    if (notice.type === 'approval_changed' && awaited.ids.includes(notice.approval_id)) wake();
  });
  try {
    for (;;) {
      const woken = new Promise<void>((resolve) => (wake = resolve));
      // The approvals are stored, so an outage costs the wait nothing but time.
      if (await isOver(store, awaited).catch(() => false)) return true;
      if (mayWait() <= 0) return false;
      const timer = setTimeout(wake, Math.min(mayWait(), POLL_MS));
      await woken;
      clearTimeout(timer);
    }
  } finally {
    unsubscribe();
  }
}

async function isOver(runs: RunStore, { scope, runId, ids }: Awaited): Promise<boolean> {
  // An approval that another run shares stays pending when this one is withdrawn.
  const run = runId === null ? undefined : await runs.view({ scope, run_id: runId });
  if (run === null || run?.status === 'withdrawn' || run?.status === 'unknown') return true;
  const approvals = run?.approvals ?? (await runs.approvals({ scope, ids }));
  return ids.some((id) => !approvals.some((approval) => approval.id === id && approval.status === 'pending'));
}
