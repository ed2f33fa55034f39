import type { RunFacts } from '@toolgate/contracts';
import { textOf, type Turn } from '@toolgate/conversation';
import { holdsFence, sumFacts, TAINT } from '@toolgate/tool-call';
import { handedRunOf } from './named-runs';
import type { PastRuns } from './past-runs';
import { wrote } from './wrote';

interface Trust {
  /** How many of the first turns have their facts from elsewhere. */
  readonly vouched: number;
  /** Whether the model may have read an untrusted source before a turn that no run accounts for. */
  readonly untrustedInReach: boolean;
}

/** What a history adds to `run`. Calls count only from journals, since an app can write any message. */
export function historyFacts(turns: readonly Turn[], past: PastRuns, trust: Trust): RunFacts {
  const facts = new Map<string | number, RunFacts>();
  const isReplaced = (place: number): boolean => past.unanswered.some(({ at, end }) => at <= place && place < end);
  let isFrom: ((turn: Turn) => boolean)[] = [];
  let tainted = false;
  turns.forEach((turn, at) => {
    tainted ||= isFenced(turn);
    if (turn.role === 'user') isFrom = [];
    for (const lost of past.unanswered) if (lost.at === at) facts.set(lost.run.id, lost.run.journal.facts());
    if (turn.role !== 'assistant' || at < trust.vouched || isReplaced(at)) return;

    const answer = past.answers.get(at);
    const handed = past.handed.get(handedRunOf(turn) ?? '');
    const waiting = past.waiting.get(at)?.run;
    if (answer ?? waiting) isFrom = (waiting ? [waiting] : (answer?.runs ?? [])).map(({ journal }) => wrote(journal));
    if (answer?.commonFacts) facts.set(at, answer.commonFacts);
    const run = handed ?? waiting ?? (answer?.commonFacts ? undefined : answer?.runs[0]);
    if (run) facts.set(run.id, run.journal.facts());
    // Rounds that have expired are known to have been there, and can be checked no more.
    if (handed === null) tainted = true;
    else if (!handed && trust.untrustedInReach) tainted ||= !isFrom.some((test) => test(turn));
  });
  return sumFacts([...facts.values(), ...(tainted ? [TAINT] : [])]);
}

/**
 * What the held calls of earlier turns have added to `run` since. An API's own records of those turns lack it, and a
 * taint counts even for a run whose `historyFacts` were stored before it.
 */
export function lateFacts({ waiting }: PastRuns, vouched: number): RunFacts {
  const runs = new Map([...waiting.values()].map(({ at, run }) => [run.id, { at, ...run.journal.lateFacts() }]));
  return sumFacts(
    [...runs.values()].map(({ at, called, tainted }) => ({ called: at < vouched ? called : [], tainted })),
  );
}

/** Whether an untrusted result comes back in the app's own history. */
function isFenced({ parts }: Turn): boolean {
  return parts.some((part) => part.type === 'tool-result' && holdsFence(textOf(part.content)));
}
