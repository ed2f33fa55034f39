import { ToolgateError } from '@toolgate/contracts';
import type { Round } from '@toolgate/conversation';
import { parseJson, stringifyJson } from '@toolgate/exact-json';
import type { CallContext, CallState, OfferedTool } from '@toolgate/tool-call';

const VERSION = 1;

/** What stays as it was at the first attempt, whatever changes before the run ends. */
export interface StartEntry {
  readonly type: 'start';
  readonly created: number;
  readonly context: CallContext;
  readonly labels: readonly string[];
  readonly tools: readonly OfferedTool[];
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
}

/** A call's intent is entered as the result that it has if its answer is lost. A later entry replaces that. */
export interface CallEntry {
  readonly type: 'call';
  readonly step: number;
  /** The id that the model gave the call. */
  readonly part: string;
  readonly state: CallState;
}

export type Entry = StartEntry | RoundEntry | CallEntry;

/** The fold of a run's entries. An entry that is applied twice, or late, changes nothing. */
export class JournalState {
  start: StartEntry | undefined;
  /** When the latest round ended. */
  answered = 0;
  readonly rounds = new Map<number, Round>();
  readonly calls = new Map<string, CallEntry>();

  static read(texts: readonly string[]): JournalState {
    const state = new JournalState();
    for (const text of texts) {
      const { version, ...entry } = parseJson(text) as unknown as Entry & { version: number };
      if (version !== VERSION) throw new ToolgateError('conflict', 'This run was stored by a newer release.');
      state.apply(entry);
    }
    return state;
  }

  apply(entry: Entry): void {
    if (entry.type === 'round') this.answered = Math.max(this.answered, entry.time);
    if (entry.type === 'start') this.start ??= entry;
    else if (entry.type === 'round') this.rounds.set(entry.step, entry.round);
    else if (certainty(entry.state) >= certainty(this.call(entry.step, entry.part))) {
      this.calls.set(`${entry.step} ${entry.part}`, entry);
    }
  }

  call(step: number, part: string): CallState | undefined {
    return this.calls.get(`${step} ${part}`)?.state;
  }
}

export function writeEntry(entry: Entry): string {
  return stringifyJson({ version: VERSION, ...entry });
}

function certainty(state: CallState | undefined): number {
  if (state?.state !== 'settled') return 0;
  return state.summary.outcome === 'unknown' ? 1 : 2;
}
