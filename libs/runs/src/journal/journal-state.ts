import { ToolgateError, type CallSummary, type RunFacts } from '@toolgate/contracts';
import { callsOf, type Round, type ToolCallPart } from '@toolgate/conversation';
import { parseJson, stringifyJson } from '@toolgate/exact-json';
import {
  isAsking,
  sumFacts,
  type AppAnswer,
  type AskingCall,
  type CallContext,
  type CallState,
  type NamedTool,
  type OfferedTool,
} from '@toolgate/tool-call';

/** In version 1 the start entry holds its tools, no entry is of type `unsent`, and no call asks a question. */
const VERSION = 3;

/** What stays as it was at the first attempt, whatever changes before the run ends. */
export interface StartEntry {
  readonly type: 'start';
  readonly created: number;
  readonly context: CallContext;
  readonly labels: readonly string[];
  /** Stored apart from the entry, once for all the runs that have this list. */
  readonly tools: readonly OfferedTool[];
  /** The tools of the calls that the app has just answered, if they are not among `tools`. */
  readonly deferred?: readonly NamedTool[];
  /** What the sources say about the use of their tools, as the model reads it. */
  readonly instructions?: string;
  /** What the request's history adds to `run`. */
  readonly inherited?: RunFacts;
  /** The held calls of earlier turns that this request brought to an end. */
  readonly earlierCalls?: readonly CallSummary[];
  /** The calls of earlier turns that still wait for the user. */
  readonly earlierAsking?: readonly AskingCall[];
  readonly warnings: readonly string[];
  readonly maxRounds: number;
  readonly maxCallsPerRound: number;
}

export interface RoundEntry {
  readonly type: 'round';
  readonly step: number;
  readonly round: Round;
  /** When it ended, in seconds since 1970. */
  readonly time: number;
  /** The tools that it calls and that are not among the start entry's. */
  readonly deferred?: readonly NamedTool[];
}

/** A call's intent is entered as the result that it has if its answer is lost. A later entry replaces that. */
export interface CallEntry {
  readonly type: 'call';
  readonly step: number;
  /** The id that the model gave the call. */
  readonly part: string;
  readonly state: CallState;
  /** Of a held call that the app has answered, and that is therefore in none of the run's rounds. */
  readonly answered?: { readonly part: ToolCallPart; readonly appAnswer: AppAnswer };
}

export interface HeldEntry {
  readonly step: number;
  readonly part: ToolCallPart;
  readonly appAnswer?: AppAnswer;
  readonly state: CallState;
}

/** Takes back the intent of a call that never left. The next request to reach its place judges the call anew. */
export interface UnsentEntry {
  readonly type: 'unsent';
  readonly step: number;
  readonly part: string;
  readonly callId: string;
}

export type Entry = StartEntry | RoundEntry | CallEntry | UnsentEntry;

/** The fold of a run's entries. An entry that is applied twice, or late, changes nothing. */
export class JournalState {
  start: StartEntry | undefined;
  /** When the latest round ended. */
  answered = 0;
  readonly rounds = new Map<number, Round>();
  readonly calls = new Map<string, CallEntry>();
  private readonly deferred: NamedTool[] = [];
  /** The places of the calls that are or were held. */
  private readonly everHeld = new Set<string>();
  private readonly unsent = new Set<string>();

  /** `tools` is the JSON text of the start entry's list. */
  static read(texts: readonly string[], tools: string | null = null): JournalState {
    const state = new JournalState();
    for (const text of texts) {
      const { version, ...entry } = parseJson(text) as unknown as Entry & { version: number };
      if (version > VERSION) throw new ToolgateError('conflict', 'This run was stored by a newer release.');
      if (entry.type !== 'start' || version === 1) state.apply(entry);
      else state.apply({ ...entry, tools: parseJson(tools ?? '[]') as unknown as OfferedTool[] });
    }
    return state;
  }

  apply(entry: Entry): void {
    switch (entry.type) {
      case 'start':
        this.start ??= entry;
        return;
      case 'round':
        this.answered = Math.max(this.answered, entry.time);
        if (!this.rounds.has(entry.step)) this.deferred.push(...(entry.deferred ?? []));
        this.rounds.set(entry.step, entry.round);
        return;
      case 'call':
        if (this.unsent.has(entry.state.summary.id)) return;
        if (entry.state.state === 'held') this.everHeld.add(placeOf(entry));
        if (certainty(entry.state) >= certainty(this.call(entry.step, entry.part)))
          this.calls.set(placeOf(entry), entry);
        return;
      case 'unsent':
        this.unsent.add(entry.callId);
        if (this.call(entry.step, entry.part)?.summary.id === entry.callId) this.calls.delete(placeOf(entry));
    }
  }

  call(step: number, part: string): CallState | undefined {
    return this.calls.get(placeOf({ step, part }))?.state;
  }

  /** The tools that the run began with or has called, whose names must keep their meaning. */
  namedTools(): readonly NamedTool[] {
    return [...(this.start?.tools ?? []), ...(this.start?.deferred ?? []), ...this.deferred];
  }

  states(): CallState[] {
    return Array.from(this.calls.values(), ({ state }) => state);
  }

  held(): HeldEntry[] {
    return [...this.calls.values()].flatMap(({ step, part: id, state, answered }) => {
      if (state.state !== 'held') return [];
      const turn = this.rounds.get(step)?.turn;
      const part = answered?.part ?? (turn && callsOf(turn).find((call) => call.id === id));
      return part ? { step, part, appAnswer: answered?.appAnswer, state } : [];
    });
  }

  /** What the run's own calls added to `run`. */
  facts(): RunFacts {
    return factsOf([...this.calls.values()]);
  }

  /** The part of `facts` that comes from the held calls of the last step. */
  lateFacts(): RunFacts {
    const calls = [...this.calls.values()];
    return factsOf(calls.filter((call) => call.step === this.rounds.size && this.everHeld.has(placeOf(call))));
  }
}

/** The id of the approval, if the call waits for an approver. */
export function approverOf(state: CallState): string | undefined {
  return 'approval' in state && state.approval.audience === 'approver' ? state.approval.id : undefined;
}

/** The id of the approval or the pause, if the call waits for someone other than the app. */
export function awaitedBy(state: CallState): string | undefined {
  return isAsking(state) ? state.asks.id : approverOf(state);
}

/** The status of a run with these calls, if one of them waits for a person. */
export function waitingStatus(states: readonly CallState[]): 'awaiting_approval' | 'awaiting_input' | undefined {
  if (states.some((state) => approverOf(state) !== undefined)) return 'awaiting_approval';
  return states.some(isAsking) ? 'awaiting_input' : undefined;
}

export function isWaiting(status: string): boolean {
  return status === 'awaiting_approval' || status === 'awaiting_input';
}

function factsOf(calls: readonly CallEntry[]): RunFacts {
  return sumFacts(calls.flatMap(({ state }) => ('facts' in state ? state.facts : [])));
}

/** Tells the calls of one run apart. */
export function placeOf({ step, part }: Pick<CallEntry, 'step' | 'part'>): string {
  return `${step} ${part}`;
}

export function writeEntry(entry: Entry): string {
  return stringifyJson({ version: VERSION, ...entry, tools: undefined });
}

function certainty(state: CallState | undefined): number {
  if (!state || 'approval' in state) return 0;
  if (isAsking(state)) return 1 + state.asks.round;
  return state.summary.outcome === 'unknown' && !state.asked ? 1 : Infinity;
}
