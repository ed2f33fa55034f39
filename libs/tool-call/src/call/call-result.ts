import type { CallEvent, CallSummary, Outcome, RunFacts } from '@toolgate/contracts';
import { textOf } from '@toolgate/conversation';
import { NO_FACTS } from '../context/run-memory';
import type { AskingCall, CallResult } from './call';

export const MAY_HAVE_RUN =
  'The outcome is unknown: the tool may have run. Do not call it again before checking whether it took effect.';

export function summaryOf({ call_id, source, tool, decision }: CallEvent, outcome: Outcome): CallSummary {
  return { id: call_id, source, tool, decision, outcome };
}

/** A result in the gateway's own words. */
function errorResult(summary: CallSummary, text: string, facts: RunFacts = NO_FACTS): CallResult {
  return { state: 'settled', summary, content: [{ type: 'text', text }], isError: true, facts };
}

export function notRun(event: CallEvent, why: string): CallResult {
  const verb = event.decision === 'denied' ? 'was denied and not run' : 'was not run';
  return errorResult(summaryOf(event, 'not_run'), `Error: the call ${verb}: ${why.replace(/\.$/, '')}.`);
}

/** Whether a result in a history is one of `notRun`. */
export function saysNotRun({ content, isError }: Pick<CallResult, 'content' | 'isError'>): boolean {
  return isError && /^Error: the call was (denied and )?not run: /.test(textOf(content));
}

export function lostAfterAsking({ summary, facts }: AskingCall): CallResult {
  const text = `Error: the call was lost after its source had asked the user. ${MAY_HAVE_RUN}`;
  return { ...errorResult({ ...summary, outcome: 'unknown' }, text, facts), asked: true };
}

export function stoppedAfterAsking({ summary, facts }: AskingCall, why: string): CallResult {
  const text = `Error: the call was stopped before it had finished: ${why.replace(/\.$/, '')}.`;
  return { ...errorResult({ ...summary, outcome: 'failed' }, text, facts), asked: true };
}

export function lostResult(event: CallEvent, facts?: RunFacts): CallResult {
  return errorResult(summaryOf(event, 'unknown'), `Error: the answer to this call was lost. ${MAY_HAVE_RUN}`, facts);
}
