import type { RunScope, RunStore } from '@toolgate/contracts';
import { callsOf, type Turn } from '@toolgate/conversation';
import { withCalls } from '@toolgate/providers';
import type { RunMemory } from '@toolgate/tool-call';
import { resultsTurn } from '@toolgate/runs';
import { readHandedId } from './handed-calls';
import { JournalState } from './journal-state';

/** Each restored turn is a read of the policy app. The newest are restored. */
const MAX_RESTORED_TURNS = 256;
const READS_AT_ONCE = 8;

interface Restoring {
  readonly store: RunStore;
  readonly scope: RunScope;
  readonly memory: RunMemory;
  readonly warnings: string[];
}

/** Puts the hidden rounds back in front of each function call that the gateway handed out. */
export async function restoreRounds(turns: readonly Turn[], restoring: Restoring): Promise<readonly Turn[]> {
  const runIds = turns.map(runOf);
  const wanted = [...new Set(runIds.filter((id) => id !== undefined))];
  if (wanted.length === 0) return turns;

  const journals = await readJournals(wanted.slice(-MAX_RESTORED_TURNS), restoring);
  if (journals.size < wanted.length) {
    // What the model said since may rest on an untrusted result that can be checked no more.
    restoring.memory.recall({ called: [], tainted: true });
    restoring.warnings.push(
      `The MCP rounds before ${wanted.length - journals.size} earlier function call(s) have expired or were not found, so the model does not see them.`,
    );
  }

  const restored: Turn[] = [];
  const originalIds = new Map<string, string>();
  let previousAssistant: Turn | undefined;
  turns.forEach((turn, at) => {
    const runId = runIds[at] ?? '';
    const journal = journals.get(runId);
    // A run is restored once, however often a request names it.
    journals.delete(runId);
    for (const { state } of journal?.calls.values() ?? []) {
      if (state.state === 'settled') restoring.memory.recall(state.facts);
    }
    if (journal && !isSpeltOut(journal, previousAssistant)) restored.push(...hiddenTurns(journal, turn, originalIds));
    else restored.push(withOriginalIds(turn, originalIds));
    if (turn.role === 'assistant') previousAssistant = turn;
  });
  return restored;
}

function runOf(turn: Turn): string | undefined {
  const first = turn.role === 'assistant' ? turn.parts.find((part) => part.type === 'tool-call') : undefined;
  return first && readHandedId(first.id)?.runId;
}

async function readJournals(runIds: string[], { store, scope }: Restoring): Promise<Map<string, JournalState>> {
  const journals = new Map<string, JournalState>();
  const queue = runIds.values();
  const read = async (): Promise<void> => {
    for (const run_id of queue) {
      const entries = await store.journal({ scope, run_id });
      if (entries) journals.set(run_id, JournalState.read(entries));
    }
  };
  await Promise.all(Array.from({ length: READS_AT_ONCE }, read));
  return journals;
}

/** Whether the app asked for the hidden rounds, and has put them in its history itself. */
function isSpeltOut({ calls, rounds }: JournalState, previous: Turn | undefined): boolean {
  const last = [...calls.values()].at(-1);
  const turn = last && rounds.get(last.step)?.turn;
  const call = turn && callsOf(turn).find(({ id }) => id === last.part);
  return previous !== undefined && callsOf(previous).some(({ id, name }) => id === call?.id && name === call.name);
}

/** Every round of the run as the model wrote it, each with its MCP results. The app's results follow the last. */
function hiddenTurns(journal: JournalState, handed: Turn, originalIds: Map<string, string>): Turn[] {
  return [...journal.rounds].flatMap(([step, round]) => {
    const written = callsOf(round.turn);
    const calls = written.flatMap((part) => {
      const state = journal.call(step, part.id);
      return state ? [{ part, state }] : [];
    });
    const answered = new Set(calls.map(({ part }) => part.id));
    for (const { id } of step === journal.rounds.size ? callsOf(handed) : []) {
      const original = written[readHandedId(id)?.index ?? -1]?.id;
      if (original === undefined || answered.has(original)) continue;
      originalIds.set(id, original);
      answered.add(original);
    }
    // A call that the app left out of its history would have no result.
    const whole = answered.size === written.length;
    const turn = whole ? round.turn : withCalls(round.turn, ({ id }) => (answered.has(id) ? id : null));
    return calls.length > 0 ? [turn, resultsTurn({ round, calls })] : [turn];
  });
}

function withOriginalIds(turn: Turn, originalIds: ReadonlyMap<string, string>): Turn {
  if (!turn.parts.some((part) => part.type === 'tool-result' && originalIds.has(part.callId))) return turn;
  const parts = turn.parts.map((part) =>
    part.type === 'tool-result' ? { ...part, callId: originalIds.get(part.callId) ?? part.callId } : part,
  );
  return { role: turn.role, parts, options: turn.options };
}
