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

export const OUTCOME_TONES: Record<Outcome, Tone> = {
  ok: 'good',
  tool_error: 'wait',
  failed: 'bad',
  unknown: 'bad',
  not_run: 'idle',
  input_required: 'wait',
};

export function Tag({ tone = 'idle', children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return (
    <span className="tag" data-tone={tone}>
      {children}
    </span>
  );
}

export function Status({ of }: { of: Decision | Outcome }): ReactNode {
  return <Tag tone={{ ...DECISION_TONES, ...OUTCOME_TONES }[of]}>{of.replace('_', ' ')}</Tag>;
}
