import { invalidField } from '@toolgate/contracts';
import { callsOf, type ToolCallPart, type ToolResultPart, type Turn } from '@toolgate/conversation';
import { withCalls } from '@toolgate/providers';
import { writeHandedId, writtenBy, type Prompt } from '@toolgate/runs';
import type { AppAnswer, OfferedTool } from '@toolgate/tool-call';
import { toolNamer } from '../../shared/tool-namer';
import { readItemId } from '../item-id';
import type { History, PastRound } from './group-rounds';
import type { Item } from './item';
import { pastResult } from './past-result';
import { roundToTurn } from './round-to-turn';

export interface ItemAnswer extends AppAnswer {
  /** The id of the `mcp_approval_request`, which begins with the approval's. */
  readonly requestId: string;
}

/**
 * An answer only names an approval. The guarded call checks that it was made for that very call, and spends it.
 * `stored` are the items that come from stored responses, whose facts are known.
 */
export function historyToPrompt(
  { entries, due, spelledOut }: History,
  tools: readonly OfferedTool[],
  stored: ReadonlySet<Item>,
): Omit<Prompt, 'toolChoice'> & { vouched: number } {
  const nameOf = toolNamer(tools);
  const turns: Turn[] = [];
  const answered: { part: ToolCallPart; appAnswer: ItemAnswer }[] = [];
  let answeredAt = 0;
  let vouched = 0;

  for (const [at, entry] of entries.entries()) {
    if (entry.role !== 'round') {
      turns.push(entry);
      continue;
    }
    if (answered[0]) throw invalidField('input', 'an approval request cannot be answered once the model has gone on');
    if (hasLostItsCalls(entry, entries[at + 1], spelledOut)) continue;
    const turn = withLeads(roundToTurn(entry, nameOf), entry, spelledOut);
    const parts = callsOf(turn);
    // Results that waited for an answer come last, in this request and in all that follow it.
    const results: ToolResultPart[] = [];
    const lateResults: ToolResultPart[] = [];
    entry.calls.forEach((call, index) => {
      const part = parts[index] as ToolCallPart;
      const { answer } = call;
      if (!answer || !due.has(call)) return void (answer ? lateResults : results).push(pastResult(call, part.id));
      const { approval_request_id: id, approve, reason } = answer;
      answered.push({ part, appAnswer: { approvalId: readItemId(id)?.prefix ?? id, requestId: id, approve, reason } });
    });
    if (turn.parts.length > 0) turns.push(turn);
    if ([...entry.said, ...entry.calls.map(({ item }) => item)].every((item) => stored.has(item)))
      vouched = turns.length;
    if (results.length + lateResults.length > 0) turns.push({ role: 'tool', parts: [...results, ...lateResults] });
    answeredAt = turns.length;
  }
  if (answered.length === 0) return { turns, vouched };
  return { vouched, turns: turns.slice(0, answeredAt), answered: { calls: answered, then: turns.slice(answeredAt) } };
}

/** Whether this is only what was said in front of MCP calls that the client dropped. The engine puts all of it back. */
function hasLostItsCalls(
  { calls, writer }: PastRound,
  next: History['entries'][number] | undefined,
  spelledOut: History['spelledOut'],
): boolean {
  if (calls.length > 0 || !writer || spelledOut.has(writer.runId)) return false;
  return next?.role === 'round' && next.writer?.runId === writer.runId;
}

/** If the client dropped the MCP calls of the round's run, gives the turn what leads the engine back to that run. */
function withLeads(turn: Turn, { calls, writer }: PastRound, spelledOut: History['spelledOut']): Turn {
  if (!writer || spelledOut.has(writer.runId)) return turn;
  if (calls.length === 0) return writer.step > 1 ? writtenBy(writer.runId, turn) : turn;
  const places = calls.map(({ item }) => (item.type === 'app_call' ? readItemId(item.callId) : undefined));
  if (!places[0]) return turn;
  let at = 0;
  return withCalls(turn, ({ id }) => {
    const place = places[at++];
    return place ? writeHandedId(place.runId, place.index) : id;
  });
}
