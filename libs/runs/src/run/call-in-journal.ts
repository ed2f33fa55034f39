import type { Span } from '@toolgate/telemetry';
import { isAsking, lostAfterAsking, UnknownPause, type CallState, type Toolset } from '@toolgate/tool-call';
import { entryOf, type CallRecorders } from '../journal/call-recorders';
import type { Journal } from '../journal/journal';
import { approverOf, awaitedBy } from '../journal/journal-state';
import type { LoopCall } from '../loop/loop';
import type { EngineObserver } from '../ports/engine-parts';

export interface JournalCalling {
  readonly observer: EngineObserver;
  readonly span: Span | undefined;
  readonly toolset: Toolset;
  readonly recorders: CallRecorders;
  readonly journal: Journal;
}

/** Makes a call that the journal has no result for, or goes on with it from the approval or the question that held it. */
export async function callInJournal(
  { observer, span, toolset, recorders, journal }: JournalCalling,
  { step, part, refusal, appAnswer }: Omit<LoopCall, 'index'>,
  onSend?: () => void,
): Promise<CallState> {
  const recorded = journal.state.call(step, part.id);
  const approvalId = recorded && approverOf(recorded);
  const asking = recorded && isAsking(recorded) ? recorded : undefined;
  const place = { journal, step, part: part.id };
  const state = await observer.call(
    span,
    { name: part.name, arguments: part.arguments, step, refusal, appAnswer, approvalId, pauseId: asking?.asks.id },
    (traced) =>
      toolset.call(traced, recorders.forCall(place, onSend)).catch((error: unknown) => {
        if (asking && error instanceof UnknownPause) return lostAfterAsking(asking);
        throw error;
      }),
  );
  if (journal.state.call(step, part.id)?.summary !== state.summary) {
    const answered = appAnswer && state.state === 'held' ? { part, appAnswer } : undefined;
    journal.add({ ...entryOf(place, state), answered });
  }
  // Stored at once, so that the run shows what it waits for while its other calls are still under way.
  if (![undefined, recorded && awaitedBy(recorded)].includes(awaitedBy(state))) await journal.commit({});
  return state;
}
