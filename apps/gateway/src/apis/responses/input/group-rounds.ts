import { invalidField } from '@toolgate/contracts';
import type { Turn } from '@toolgate/conversation';
import { readItemId, type ItemPlace } from '../item-id';
import { precedesCalls } from '../round-state';
import type { Item, ItemOf } from './item';

/** A call, with whatever the items after it say about it. */
export interface PastCall {
  readonly item: ItemOf<'app_call' | 'mcp_call' | 'mcp_approval_request'>;
  /** Only a custom tool may give several. */
  readonly outputs: ItemOf<'app_output'>[];
  result?: Pick<ItemOf<'mcp_call'>, 'output' | 'error' | 'status'>;
  answer?: ItemOf<'mcp_approval_response'>;
}

/** The items that came from one answer of the model. */
export interface PastRound {
  readonly role: 'round';
  readonly said: ItemOf<'message' | 'reasoning' | 'hosted' | 'recalled'>[];
  readonly calls: PastCall[];
  /** The run and step that the round came from, if one of its items' ids says. */
  writer?: Pick<ItemPlace, 'runId' | 'step'>;
}

export interface History {
  readonly entries: readonly (Turn | PastRound)[];
  /** Approval requests that have an answer, which no response has acted on. */
  readonly due: ReadonlySet<PastCall>;
  /** The runs of which the history has an MCP call. */
  readonly spelledOut: ReadonlySet<string>;
}

/** Where the gateway made an item. Some clients keep only the `call_id` of a call. */
export function placeOf(item: Item): ItemPlace | undefined {
  const own = item.type === 'app_call' ? readItemId(item.callId) : undefined;
  return own ?? ('id' in item ? readItemId(item.id) : undefined);
}

/** Items are a flat list, in which a result may come long after its call. A provider wants them round by round. */
export function groupRounds(items: readonly Item[]): History {
  const entries: (Turn | PastRound)[] = [];
  const appCalls = new Map<string, PastCall>();
  const requests = new Map<string, PastCall>();
  const due = new Set<PastCall>();
  const spelledOut = new Set<string>();
  let appReplied = false;

  function roundFor(item: PastRound['said'][number] | PastCall['item']): PastRound {
    const last = entries.at(-1);
    let round = last?.role === 'round' ? last : undefined;
    const speaks = item.type === 'message' || item.type === 'reasoning';
    const writer = placeOf(item) ?? (speaks && round && !appReplied ? stepAfterDroppedCalls(round) : undefined);
    const follows =
      writer && round?.writer
        ? writer.runId === round.writer.runId && writer.step === round.writer.step
        : !appReplied && item.type !== 'recalled' && !(speaks && round?.calls.length);
    if (!round || !follows) {
      entries.push((round = { role: 'round', said: [], calls: [] }));
      due.clear();
    }
    round.writer ??= writer;
    appReplied = false;
    return round;
  }

  function addCall(item: PastCall['item']): PastCall {
    const call = { item, outputs: [] };
    roundFor(item).calls.push(call);
    return call;
  }

  for (const item of items) {
    const place = item.type === 'mcp_call' || item.type === 'mcp_approval_request' ? placeOf(item) : undefined;
    if (place) spelledOut.add(place.runId);
    if (item.type === 'turn') {
      entries.push(item.turn);
    } else if (item.type === 'app_call') {
      appCalls.set(item.callId, addCall(item));
    } else if (item.type === 'app_output') {
      const call = appCalls.get(item.callId);
      if (!call || (call.outputs.length > 0 && item.native.type !== 'custom_tool_call_output')) {
        throw invalidField('input', `no call '${item.callId}' awaits an output`);
      }
      call.outputs.push(item);
      appReplied = true;
    } else if (item.type === 'mcp_approval_request') {
      // Some clients repeat the request beside its answer, although the previous response has it.
      if (!requests.has(item.id)) requests.set(item.id, addCall(item));
    } else if (item.type === 'mcp_approval_response') {
      const call = requestFor(item, requests);
      if (!call.answer && !call.result) due.add(call);
      call.answer ??= item;
      appReplied = true;
    } else if (item.type === 'mcp_call') {
      const call = requests.get(item.approval_request_id ?? '') ?? addCall(item);
      call.result = item;
      due.delete(call);
      if (call.item !== item) appReplied = true;
    } else {
      roundFor(item).said.push(item);
    }
  }
  return { entries, due, spelledOut };
}

/** The run's next step, if the round shows that it ended in calls and the client has dropped them. */
function stepAfterDroppedCalls({ said, calls, writer }: PastRound): PastRound['writer'] {
  const last = calls.length === 0 ? said.at(-1) : undefined;
  const ended = writer && last?.type === 'reasoning' && precedesCalls(last.encrypted_content ?? '');
  return ended ? { runId: writer.runId, step: writer.step + 1 } : undefined;
}

function requestFor(answer: ItemOf<'mcp_approval_response'>, requests: ReadonlyMap<string, PastCall>): PastCall {
  const id = answer.approval_request_id;
  const call = requests.get(id);
  if (!call) {
    throw invalidField('input', `the approval request '${id}' is neither before its answer, nor in a run of this user`);
  }
  if (call.answer && call.answer.approve !== answer.approve) {
    throw invalidField('input', `the approval request '${id}' is both approved and declined`);
  }
  return call;
}
