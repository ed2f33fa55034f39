import type { CallSummary, QuestionView } from '@toolgate/contracts';
import type { RunOutcome } from '@toolgate/runs';
import { isAsking } from '@toolgate/tool-call';
import { questionViews } from './question-views';

export interface RunSummary {
  run_id: string;
  status: RunOutcome['status'];
  calls: CallSummary[];
  approvals: { id: string; call_id: string }[];
  /** Absent if no source waits for the user. */
  questions?: QuestionView[];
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
    'approval' in state && state.approval.audience === 'approver'
      ? [{ id: state.approval.id, call_id: state.summary.id }]
      : [],
  );
  const questions = [...outcome.earlierAsking, ...states.filter(isAsking)].flatMap(questionViews);
  return {
    run_id: runId,
    status,
    calls: [...earlierCalls, ...states.map(({ summary }) => summary)],
    approvals,
    questions: questions.length > 0 ? questions : undefined,
    warnings,
    fallback,
  };
}
