import type { Decision, Outcome } from '@toolgate/contracts';
import type { ReactNode } from 'react';

export type Tone = 'good' | 'bad' | 'wait' | 'info' | 'idle';

export const DECISION_TONES: Record<Decision, Tone> = {
  allowed: 'good',
  approved: 'info',
  pending: 'wait',
  denied: 'bad',
  rejected: 'bad',
  expired: 'idle',
};

/** A call's outcome, with `unknown` kept for one that is no longer running. */
export type ShownOutcome = Outcome | 'running';

export const shownOutcome = ({ outcome, running }: { outcome: Outcome; running: boolean }): ShownOutcome =>
  running ? 'running' : outcome;

export const OUTCOME_TONES: Record<ShownOutcome, Tone> = {
  ok: 'good',
  tool_error: 'wait',
  failed: 'bad',
  unknown: 'bad',
  not_run: 'idle',
  input_required: 'wait',
  running: 'info',
};

export function Tag({ tone = 'idle', children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return (
    <span className="tag" data-tone={tone}>
      {children}
    </span>
  );
}

export function Status({ of }: { of: Decision | ShownOutcome }): ReactNode {
  return <Tag tone={{ ...DECISION_TONES, ...OUTCOME_TONES }[of]}>{of.replace('_', ' ')}</Tag>;
}
