import type { Bill, Judgement } from '../../audit/limits/judgement';
import type { Input, Output } from '../run-operation';
import type { Advance } from './advance-runs';

export type State = Output<'commit'>['state'];

/** What a commit writes. Unless it also spends or counts, it can share a transaction with others of its tenant. */
export interface Step {
  tenant: string;
  /** Absent for a call outside any run. */
  advance: Advance | undefined;
  events: Input<'commit'>['events'];
  bill: Bill | undefined;
}

/** A retry and the attempt that it repeats take turns at opening a run, and so do the calls that a limit counts. */
export function needsLock({ advance, bill }: Step): boolean {
  return Boolean(advance?.fingerprint ?? bill);
}

export function passes({ bill }: Step, judged: Judgement | undefined): boolean {
  return !bill || judged?.intents.has(bill) === true;
}

/** Each intent is logged with the totals that it met. */
export function eventsOf(steps: readonly Step[], judged?: Judgement): Step['events'] {
  return steps.flatMap(({ events, bill }) =>
    events.map((event) => (event === bill?.intent && judged?.intents.get(bill)) || event),
  );
}
