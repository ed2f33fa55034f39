import { callsOf, type Turn } from '@toolgate/conversation';
import { readHandedId } from './handed-calls';
import { readWaitingReply } from './waiting-reply';

/** An answer that names its run, on an API whose answers have ids. It is found even if the history before it changed. */
export function writtenBy(runId: string, turn: Turn): Turn {
  return { ...turn, options: { ...turn.options, toolgate: { runId } } };
}

/** A run that is asked for by its id is given only once it has finished, so one that waits must not be named. */
export function namedWriter(turn: Turn): string | undefined {
  const runId = turn.options?.toolgate?.runId;
  return typeof runId === 'string' && !readWaitingReply(turn) ? runId : undefined;
}

/** The run that handed out the turn's function calls after hidden rounds, if one did. */
export function handedRunOf(turn: Turn): string | undefined {
  const [first] = turn.role === 'assistant' ? callsOf(turn) : [];
  return first && readHandedId(first.id)?.runId;
}
