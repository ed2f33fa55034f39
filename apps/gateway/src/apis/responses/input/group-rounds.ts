import { invalidField } from '@toolgate/contracts';
import type { Turn } from '@toolgate/conversation';
import { readItemId } from '../item-id';
import { contentParts } from './content-schema';
import type { Item, ItemOf } from './parse-items';

/** A call, with whatever the items after it say about it. */
export interface PastCall {
  readonly item: ItemOf<'function_call' | 'mcp_call' | 'mcp_approval_request'>;
  result?: ItemOf<'function_call_output' | 'mcp_call'>;
  answer?: ItemOf<'mcp_approval_response'>;
}

/** The items that came from one answer of the model. */
export interface PastRound {
  readonly role: 'round';
  readonly said: ItemOf<'message' | 'reasoning'>[];
  readonly calls: PastCall[];
  /** The response and step that the round came from, if one of its items' ids says. */
  origin?: string;
}

export interface History {
  readonly entries: readonly (Turn | PastRound)[];
  /** Approval requests that have an answer, which no response has acted on. */
  readonly due: ReadonlySet<PastCall>;
}

/** Items are a flat list, in which a result may come long after its call. A provider wants them round by round. */
export function groupRounds(items: readonly Item[]): History {
  const entries: (Turn | PastRound)[] = [];
  const functionCalls = new Map<string, PastCall>();
  const requests = new Map<string, PastCall>();
  const due = new Set<PastCall>();
  let appReplied = false;

  function roundFor(item: PastRound['said'][number] | PastCall['item']): PastRound {
    const place = readItemId(item.id);
    const origin = place && `${place.responseId} ${place.step}`;
    const last = entries.at(-1);
    let round = last?.role === 'round' ? last : undefined;
    const speaks = item.type === 'message' || item.type === 'reasoning';
    const follows = origin && round?.origin ? origin === round.origin : !appReplied && !(speaks && round?.calls.length);
    if (!round || !follows) {
      entries.push((round = { role: 'round', said: [], calls: [] }));
      due.clear();
    }
    round.origin ??= origin;
    appReplied = false;
    return round;
  }

  function addCall(call: PastCall): PastCall {
    roundFor(call.item).calls.push(call);
    return call;
  }

  for (const item of items) {
    if (item.type === 'message' && item.role !== 'assistant') {
      entries.push({ role: item.role === 'user' ? 'user' : 'system', parts: contentParts(item.content) });
    } else if (item.type === 'message' || item.type === 'reasoning') {
      roundFor(item).said.push(item);
    } else if (item.type === 'function_call') {
      functionCalls.set(item.call_id, addCall({ item }));
    } else if (item.type === 'function_call_output') {
      const call = functionCalls.get(item.call_id);
      if (!call || call.result) throw invalidField('input', `no function call '${item.call_id}' awaits an output`);
      call.result = item;
      appReplied = true;
    } else if (item.type === 'mcp_approval_request') {
      // Some clients repeat the request beside its answer, although the previous response has it.
      if (!requests.has(item.id)) requests.set(item.id, addCall({ item }));
    } else if (item.type === 'mcp_approval_response') {
      const call = requestFor(item, requests);
      if (!call.answer && !call.result) due.add(call);
      call.answer ??= item;
      appReplied = true;
    } else if (item.type === 'mcp_call') {
      const call = requests.get(item.approval_request_id ?? '') ?? addCall({ item });
      call.result = item;
      due.delete(call);
      if (call.item !== item) appReplied = true;
    }
  }
  return { entries, due };
}

function requestFor(answer: ItemOf<'mcp_approval_response'>, requests: ReadonlyMap<string, PastCall>): PastCall {
  const id = answer.approval_request_id;
  const call = requests.get(id);
  if (!call) {
    throw invalidField('input', `the approval request '${id}' is not in the conversation before its answer`);
  }
  if (call.answer && call.answer.approve !== answer.approve) {
    throw invalidField('input', `the approval request '${id}' is both approved and declined`);
  }
  return call;
}
