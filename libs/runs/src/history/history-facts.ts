import type { RunFacts } from '@toolgate/contracts';
import { callsOf, textOf, type Turn } from '@toolgate/conversation';
import { holdsFence, sumFacts, TAINT } from '@toolgate/tool-call';
import { awaitingSentence } from './awaiting-sentence';
import { handedRunOf, type Origins, type PastRun } from './find-origins';
import { withoutSpace } from './history-digest';

interface Trust {
  /** How many of the first turns have their facts from elsewhere. */
  readonly vouched: number;
  /** Whether the model may have read an untrusted source before a turn that no run accounts for. */
  readonly untrustedInReach: boolean;
}

/** What a history adds to `run`. Calls count only from journals, since an app can write any message. */
export function historyFacts(turns: readonly Turn[], origins: Origins, trust: Trust): RunFacts {
  const facts = new Map<string | number, RunFacts>();
  let isFrom: ((turn: Turn) => boolean)[] = [];
  let tainted = false;
  turns.forEach((turn, at) => {
    tainted ||= isFenced(turn);
    if (turn.role === 'user') isFrom = [];
    if (turn.role !== 'assistant' || at < trust.vouched) return;

    const answer = origins.answers.get(at);
    const handed = origins.handed.get(handedRunOf(turn) ?? '');
    if (answer) isFrom = answer.runs.map(wrote);
    if (answer?.commonFacts) facts.set(at, answer.commonFacts);
    const run = handed ?? (answer?.commonFacts ? undefined : answer?.runs[0]);
    if (run) facts.set(run.id, run.journal.facts());
    // Rounds that have expired are known to have been there, and can be checked no more.
    if (handed === null) tainted = true;
    else if (!handed && trust.untrustedInReach) tainted ||= !isFrom.some((test) => test(turn));
  });
  return sumFacts([...facts.values(), ...(tainted ? [TAINT] : [])]);
}

/** Tells whether a turn has only calls and words of the run's. */
function wrote({ id, journal }: PastRun): (turn: Turn) => boolean {
  let written: { text: string; callIds: Set<string> } | undefined;
  return (turn) => {
    if (!written) {
      const own = Array.from(journal.rounds.values(), (round) => round.turn);
      const text = withoutSpace(own.map(({ parts }) => textOf(parts)).join(''));
      written = { text, callIds: new Set(own.flatMap(callsOf).map((call) => call.id)) };
    }
    const { text, callIds } = written;
    const said = withoutSpace(textOf(turn.parts).replace(awaitingSentence(id), ''));
    return callsOf(turn).every((call) => callIds.has(call.id)) && text.includes(said);
  };
}

/** Whether an untrusted result comes back in the app's own history. */
function isFenced({ parts }: Turn): boolean {
  return parts.some((part) => part.type === 'tool-result' && holdsFence(textOf(part.content)));
}
