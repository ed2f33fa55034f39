import type { RunScope, RunStore } from '@toolgate/contracts';
import { callsOf, textOf } from '@toolgate/conversation';
import { withCalls } from '@toolgate/providers';
import { JournalState } from '@toolgate/runs';
import { isAsking, readSharedResult, type CallState } from '@toolgate/tool-call';
import { itemIds, readItemId } from '../item-id';
import { resultFields } from '../output/call-items';
import { contentParts } from './content-schema';
import { groupRounds, placeOf, type History } from './group-rounds';
import { type Item, type ItemOf } from './item';
import { callIdOf } from './round-to-turn';

/** Of a history, the newest runs and approvals that are looked up. */
const MAX_LOOKUPS = 512;

interface Records {
  readonly store: RunStore;
  readonly scope: RunScope;
}

/**
 * The history, with what a client dropped from it because OpenAI would have kept it: the output of an `mcp_call`, an
 * approval request that is answered, and the call that followed an approval. A whole history costs no read.
 */
export async function recallHistory(given: readonly Item[], records: Records): Promise<History> {
  const { store, scope } = records;
  const unasked = runsWithoutRequest(given);
  const runIds = new Set([...unasked, ...given.filter(lacksOutput).flatMap((item) => placeOf(item)?.runId ?? [])]);
  let items = given;
  if (runIds.size > 0) {
    const wanted = [...runIds].slice(-MAX_LOOKUPS).reverse();
    const found = await store.recall({ scope, answers: [], run_ids: wanted });
    const journals = new Map(found.journals.map(({ run_id, entries }) => [run_id, JournalState.read(entries)]));
    const asking = new Map([...journals].filter(([runId]) => unasked.has(runId)));
    items = withOutputs(withRounds(items, asking), journals);
  }
  const history = groupRounds(items);
  await addApprovedResults(history, records);
  return history;
}

function lacksOutput(item: Item): boolean {
  return item.type === 'mcp_call' && typeof item.output !== 'string' && !item.error;
}

function runsWithoutRequest(items: readonly Item[]): Set<string> {
  const requests = new Set<string>();
  const runIds = new Set<string>();
  for (const item of items) {
    if (item.type === 'mcp_approval_request') requests.add(item.id);
    if (item.type !== 'mcp_approval_response' || requests.has(item.approval_request_id)) continue;
    const place = readItemId(item.approval_request_id);
    if (place) runIds.add(place.runId);
  }
  return runIds;
}

/** A run that waits for an approver has no finished journal. The engine puts its rounds back. */
function withOutputs(items: readonly Item[], journals: ReadonlyMap<string, JournalState>): Item[] {
  // An output is given once, so that a short request cannot stand for a huge one.
  const used = new Set<CallState>();
  return items.map((item) => {
    const place = lacksOutput(item) ? placeOf(item) : undefined;
    const journal = place && journals.get(place.runId);
    if (item.type !== 'mcp_call' || !place || !journal) return item;
    const turn = journal.rounds.get(place.step)?.turn;
    const callId = turn ? callsOf(turn)[place.index]?.id : callIdOf({ id: item.approval_request_id ?? item.id });
    const state = journal.call(place.step, callId ?? '');
    if (state?.state !== 'settled' || used.has(state)) return item;
    used.add(state);
    return { ...item, ...resultFields(state) };
  });
}

/** Puts each run's rounds in place of what the history has of them, which lacks at least an approval request. */
function withRounds(items: readonly Item[], journals: ReadonlyMap<string, JournalState>): Item[] {
  const appCalls = new Map<string, ItemOf<'app_call'>>();
  for (const item of items) {
    const place = item.type === 'app_call' ? placeOf(item) : undefined;
    if (item.type === 'app_call' && place) appCalls.set(`${place.runId} ${place.step} ${place.index}`, item);
  }

  const result: Item[] = [];
  const placed = new Set<string>();
  // The text of the run whose items are being passed over.
  let said: string | undefined;
  for (const item of items) {
    const isAnswer = item.type === 'mcp_approval_response';
    const place = isAnswer ? readItemId(item.approval_request_id) : placeOf(item);
    const journal = place && place.step > 0 ? journals.get(place.runId) : undefined;
    if (place && journal && !placed.has(place.runId)) {
      placed.add(place.runId);
      said = Array.from(journal.rounds.values(), ({ turn }) => textOf(turn.parts)).join('');
      while (isEcho(result.at(-1), said)) result.pop();
      result.push(...roundItems(place.runId, journal, appCalls));
    }
    if (!isAnswer && (journal || (said !== undefined && isEcho(item, said)))) continue;
    said = undefined;
    result.push(item);
  }
  return result;
}

/** Whether an item that has lost its id repeats what a run said. */
function isEcho(item: Item | undefined, said: string): boolean {
  if (!item || placeOf(item)) return false;
  return item.type === 'reasoning' || (item.type === 'message' && said.includes(textOf(contentParts(item.content))));
}

/** An MCP item has no label here, and so keeps the name that the model used. */
function roundItems(runId: string, journal: JournalState, appCalls: ReadonlyMap<string, ItemOf<'app_call'>>): Item[] {
  return [...journal.rounds].flatMap(([step, { turn }]): Item[] => {
    const idFor = itemIds(runId, step);
    const calls = new Map<string, ItemOf<'app_call' | 'mcp_call' | 'mcp_approval_request'>>();
    callsOf(turn).forEach(({ id, name, arguments: written }, index) => {
      const state = journal.call(step, id);
      const call = { server_label: '', name, arguments: written };
      const own = appCalls.get(`${runId} ${step} ${index}`);
      if (state?.state === 'settled') {
        calls.set(id, { type: 'mcp_call', id: idFor('mcp', index, id), ...call, ...resultFields(state) });
      } else if (state && isAsking(state)) {
        calls.set(id, { type: 'mcp_call', id: idFor('mcp', index, id), ...call, status: 'incomplete' });
      } else if (state) {
        calls.set(id, { type: 'mcp_approval_request', id: idFor(state.approval.id, index, id), ...call });
      } else if (own) {
        calls.set(id, own);
      }
    });
    const kept = withCalls(turn, ({ id }) => {
      const item = calls.get(id);
      return item ? callIdOf(item) : null;
    });
    return [{ type: 'recalled', id: idFor('round', 0), turn: kept }, ...calls.values()];
  });
}

/** An approval keeps the result of its one dispatch. */
async function addApprovedResults({ entries, due }: History, { store, scope }: Records): Promise<void> {
  const calls = entries.flatMap((entry) => (entry.role === 'round' ? entry.calls : []));
  const lacking = calls.filter((call) => call.answer?.approve && !call.result && !due.has(call));
  const byApproval = new Map(lacking.slice(-MAX_LOOKUPS).map((call) => [placeOf(call.item)?.prefix ?? '', call]));
  if (byApproval.size === 0) return;
  for (const { id, audience, result } of await store.approvals({ scope, ids: [...byApproval.keys()] })) {
    const call = byApproval.get(id);
    if (call && result && audience === 'app') call.result = resultFields(readSharedResult(result));
  }
}
