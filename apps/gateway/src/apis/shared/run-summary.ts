import type { CallSummary } from '@toolgate/contracts';
import type { RunOutcome } from '@toolgate/runs';

export interface RunSummary {
  run_id: string;
  status: RunOutcome['status'];
  calls: CallSummary[];
  approvals: { id: string; call_id: string }[];
  warnings: readonly string[];
  /** Who answered the last round, if that was a fallback. */
  fallback?: { provider: string; model: string };
}

/** The `toolgate` field of a reply, if it has one. */
export function runSummary(outcome: RunOutcome): RunSummary | undefined {
  const { runId, status, steps, warnings, involvedMcp, earlierCalls } = outcome;
  const by = steps.at(-1)?.round?.by;
  const fallback = by?.fallback ? { provider: by.provider, model: by.model } : undefined;
  if (!involvedMcp && !fallback && warnings.length === 0) return undefined;
  const states = steps.flatMap(({ calls }) => calls.map(({ state }) => state));
  const approvals = states.flatMap((state) =>
    state.state === 'held' && state.approval.audience === 'approver'
      ? [{ id: state.approval.id, call_id: state.summary.id }]
      : [],
  );
  return {
    run_id: runId,
    status,
    calls: [...earlierCalls, ...states.map(({ summary }) => summary)],
    approvals,
    warnings,
    fallback,
  };
}
