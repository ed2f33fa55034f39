import { randomUUID } from 'node:crypto';
import type { CallEvent, Pause } from '@toolgate/contracts';
import { ALIVE_MS, type PauseName } from '../../context/paused-calls';
import type { PendingCall } from '../admit-call';
import { isAsking, type CallResult, type CallState } from '../call';
import { envelope, outcomeEvent } from '../call-event';
import { lostAfterAsking, stoppedAfterAsking } from '../call-result';
import { callTimeLimits } from '../call-time-limits';
import { covers } from '../check-approval';
import { checkCall, type Permitted, type Route } from '../check-call';
import { dispatchCall, type Dispatch } from '../dispatch-call';
import { redactAnswers } from '../redact-events';
import { writeSharedResult } from '../shared-result';
import type { AskingCalls } from './asking-calls';
import { requestDigest, serverDigest } from './digests';
import {
  pausedCallIn,
  readCallState,
  readPauseText,
  UnknownPause,
  withAnswers,
  writeCallState,
  type PausedCall,
} from './paused-call';
import type { UserAnswer } from './user-answer';

interface Resuming extends PendingCall {
  readonly name: PauseName;
  readonly stored: PausedCall;
}

/**
 * Goes on with a call whose source has asked. It is not admitted again, so it spends no approval and counts towards no
 * limit. Of the requests that bring its answers, one sends them, and all are given what comes of it.
 */
export async function resumeCall(pending: PendingCall, id: string, asking: AskingCalls): Promise<CallState> {
  const { runtime, caller, request } = pending;
  const name = { scope: caller.scope, id };
  const pause = await runtime.paused.store.read(name);
  const stored = pausedCallIn(pause);
  if (!pause || stored?.request !== requestDigest(request, caller.context)) throw new UnknownPause();

  const resuming = { ...pending, name, stored };
  let state: CallState | undefined;
  if (pause.status === 'waiting') state = stored.asking;
  else if (pause.status === 'answered') state = await sendAnswers(resuming, pause, asking);
  else if (pause.status === 'expired' && stored.by !== 'reply') {
    state = await stop(resuming, 'the user did not answer its question in time');
  }
  state ??= pause.next === null ? await awaitNext(resuming) : readCallState(pause.next);
  // The question that followed may have been answered since, too.
  if (pause.next !== null && isAsking(state)) return resumeCall(pending, state.asks.id, asking);
  if ('facts' in state) caller.memory.add({ ...state.facts, called: [] });
  await caller.memory.saveTaint();
  return state;
}

/** Undefined if another request, or the gateway that holds the call open, is the one to go on. */
async function sendAnswers(resuming: Resuming, pause: Pause, asking: AskingCalls): Promise<CallState | undefined> {
  const { runtime, caller, recorder, name, stored } = resuming;
  const call = await checkAgain(resuming);
  if (typeof call === 'string') return stop(resuming, call);
  const answers = pause.answers.map((text) => readPauseText<UserAnswer>(text as string));
  if (stored.by === 'repeat' && answers.some(({ action }) => action !== 'accept')) {
    return stop(resuming, 'the user declined to open the page that it needs');
  }

  const intent: CallEvent = {
    ...stored.intent,
    ...envelope(stored.intent, stored.intent.call_id),
    nonce: randomUUID(),
    answers: await redactAnswers(answers, call),
  };
  await runtime.callMeta.prepare(call.loaded.source);
  recorder.beforeSend();
  const { taken } = await runtime.paused.store.take({ ...name, alive_ms: ALIVE_MS, intent });
  if (!taken || stored.by === 'reply') return undefined;

  const responses = Object.fromEntries(stored.keys.map((key, at) => [key, answers[at]]));
  const dispatch: Dispatch = {
    ...resuming,
    route: resuming.route as Route,
    call,
    approvedUnder: stored.approvedUnder,
    // Answers that have been taken cannot be taken back, so they go even if the client has left.
    recorder: { ...recorder, beforeSend: () => undefined },
    input: stored.by === 'continue' ? { responses, state: stored.state } : undefined,
  };
  return runtime.paused.carryOut(
    name,
    () =>
      asking.follow(dispatch, withAnswers(stored, answers, call), (mayAsk) =>
        dispatchCall({ ...dispatch, asking: mayAsk }, intent),
      ),
    (state) => writeCallState(state, caller.model === null),
  );
}

/** Judges the call under the current policy, by the facts of its admission. Gives the reason if it may not go on. */
async function checkAgain({ runtime, caller, route, request, stored }: Resuming): Promise<Permitted | string> {
  if (!route || serverDigest(route) !== stored.server) return 'its source was removed or changed';
  const call = await checkCall(caller, route, request, stored.facts ?? stored.intent.run, runtime.limits.argumentBytes);
  if (call.refusal) return call.refusal.message;
  return covers(stored.approvedUnder, call) ? call : 'a new rule demands an approval';
}

/** Ends the call without sending any answer. Undefined if another request has been quicker. */
async function stop({ runtime, name, stored }: Resuming, why: string): Promise<CallResult | undefined> {
  const { paused } = runtime;
  const result = stoppedAfterAsking(stored.asking, why);
  const { ended } = await paused.store.end({ ...name, next: writeCallState(result, false), unless_taken: true });
  if (!ended) return undefined;
  // The gateway that holds a call open cancels its question, and logs what the source makes of that.
  if (stored.by !== 'reply') {
    await paused.log(outcomeEvent(stored.intent, 'failed'));
    await paused.share(name.scope, stored.spent, writeSharedResult(result));
  }
  return result;
}

async function awaitNext(resuming: Resuming): Promise<CallState> {
  const { runtime, route, request, name, stored } = resuming;
  const { ceilingMs } = callTimeLimits(runtime.limits, route?.source.loaded.source ?? null);
  const isOver = (status: Pause['status']): boolean =>
    status === 'ended' || status === 'lost' || (status === 'expired' && stored.by !== 'reply');
  const pause = await runtime.paused.until(name, isOver, ceilingMs + ALIVE_MS, request.signal);
  if (pause?.next) return readCallState(pause.next);
  request.signal?.throwIfAborted();
  const stopped = pause?.status === 'expired' && (await stop(resuming, 'the user did not answer its question in time'));
  return stopped || lostAfterAsking(stored.asking);
}
