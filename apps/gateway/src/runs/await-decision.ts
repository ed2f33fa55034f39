import type { PolicyPlane, RunScope } from '@toolgate/contracts';

/** A notice may be lost, so the approvals are also read this often. */
const POLL_MS = 1000;

/** True once any of the approvals is no longer pending; false once `mayWait` gives no more time, in milliseconds. */
export async function awaitDecision(
  { runs, notices }: PolicyPlane,
  scope: RunScope,
  ids: string[],
  mayWait: () => number,
): Promise<boolean> {
  let wake = (): void => {};
  const unsubscribe = notices.subscribe((notice) => {
    if (notice.type === 'approval_changed' && ids.includes(notice.approval_id)) wake();
  });
  try {
    for (;;) {
      const woken = new Promise<void>((resolve) => (wake = resolve));
      // The run is stored, so an outage costs the wait nothing but time.
      const approvals = await runs.approvals({ scope, ids }).catch(() => undefined);
      if (approvals && approvals.filter(({ status }) => status === 'pending').length < new Set(ids).size) return true;
      if (mayWait() <= 0) return false;
      const timer = setTimeout(wake, Math.min(mayWait(), POLL_MS));
      await woken;
      clearTimeout(timer);
    }
  } finally {
    unsubscribe();
  }
}
