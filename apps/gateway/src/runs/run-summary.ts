import type { CallSummary } from '@toolgate/contracts';
import type { RunOutcome } from './run-request';

export interface RunSummary {
  run_id: string;
  status: RunOutcome['status'];
  calls: CallSummary[];
  approvals: { id: string; call_id: string }[];
  warnings: readonly string[];
}

/** The `toolgate` field of a reply, if it has one. */
export function runSummary({ runId, status, steps, warnings, involvedMcp }: RunOutcome): RunSummary | undefined {
  if (!involvedMcp && warnings.length === 0) return undefined;
  const states = steps.flatMap(({ calls }) => calls.map(({ state }) => state));
  const approvals = states.flatMap((state) =>
    state.state === 'held' && state.approval.audience === 'approver'
      ? [{ id: state.approval.id, call_id: state.summary.id }]
      : [],
  );
  return { run_id: runId, status, calls: states.map(({ summary }) => summary), approvals, warnings };
}

/** What a run that waits says in place of an answer. */
export function awaitingSentence({ runId }: RunOutcome): string {
  return `This request is waiting for approval of a tool call. Once that is decided, send the same request again with the header "x-toolgate-run: ${runId}".`;
}
