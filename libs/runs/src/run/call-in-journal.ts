import type { Span } from '@toolgate/telemetry';
import type { CallState, Toolset } from '@toolgate/tool-call';
import { entryOf, type CallRecorders } from '../journal/call-recorders';
import type { Journal } from '../journal/journal';
import { approverOf } from '../journal/journal-state';
import type { LoopCall } from '../loop/loop';
import type { EngineObserver } from '../ports/engine-parts';

export interface JournalCalling {
  readonly observer: EngineObserver;
  readonly span: Span | undefined;
  readonly toolset: Toolset;
  readonly recorders: CallRecorders;
  readonly journal: Journal;
}

/** Makes a call that the journal has no result for, under the approval that it was held for if there is one. */
export async function callInJournal(
  { observer, span, toolset, recorders, journal }: JournalCalling,
  { step, part, refusal, appAnswer }: Omit<LoopCall, 'index'>,
  onSend?: () => void,
): Promise<CallState> {
  const recorded = journal.state.call(step, part.id);
  const approvalId = recorded && approverOf(recorded);
  const place = { journal, step, part: part.id };
  const state = await observer.call(
    span,
    { name: part.name, arguments: part.arguments, step, refusal, appAnswer, approvalId },
    (traced) => toolset.call(traced, recorders.forCall(place, onSend)),
  );
  if (journal.state.call(step, part.id)?.summary !== state.summary) {
    const answered = appAnswer && state.state === 'held' ? { part, appAnswer } : undefined;
    journal.add({ ...entryOf(place, state), answered });
  }
  // Stored at once, so that the run shows what it waits for while its other calls are still under way.
  if (![undefined, approvalId].includes(approverOf(state))) await journal.commit({});
  return state;
}
