import type { RunFacts } from '@toolgate/contracts';
import type { JournalState } from '../journal/journal-state';
import type { Gap } from './unanswered-turns';

export interface PastRun {
  readonly id: string;
  /** Replaced if the request takes the run up. */
  journal: JournalState;
}

/** An assistant turn that says that its run waits for an approver. */
export interface WaitingReply {
  readonly at: number;
  readonly run: PastRun;
  /** The user's message that the run was answering. */
  readonly prompt: () => string | null;
}

/** A run whose reply the app never had whole. The assistant turns from `at` up to `end` are what it has of it. */
export interface Unanswered extends WaitingReply, Pick<Gap, 'part'> {
  readonly end: number;
}

/** Consecutive assistant turns, from `at` up to `end`, that are the start of a run's answer. */
export interface Answer {
  readonly at: number;
  readonly end: number;
  /** The run that gave it, or two of the several that did. */
  readonly runs: readonly PastRun[];
  /** Where several runs fit, what holds whichever of them it was. */
  readonly commonFacts?: RunFacts;
}

/** The runs that wrote a history's assistant turns. */
export interface PastRuns {
  /** By the place of their first turn. */
  readonly answers: ReadonlyMap<number, Answer>;
  /** By their place, oldest first. */
  readonly waiting: ReadonlyMap<number, WaitingReply>;
  /** The places of the waiting replies whose run was not found. */
  readonly orphaned: ReadonlySet<number>;
  /** Oldest first. */
  readonly unanswered: readonly Unanswered[];
  /** By id, the runs that the ids of function calls lead to. Null for one that was not found. */
  readonly handed: ReadonlyMap<string, PastRun | null>;
}
