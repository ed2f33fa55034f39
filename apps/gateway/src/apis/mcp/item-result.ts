import { INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND } from '@modelcontextprotocol/server';
import { textOf } from '@toolgate/conversation';
import type { ItemKind } from '@toolgate/decision';
import type { JsonObject } from '@toolgate/exact-json';
import type { AskingCall, CallState } from '@toolgate/tool-call';
import { RpcError } from './rpc-errors';

/** Before MCP 2026-07-28. */
const RESOURCE_NOT_FOUND = -32002;
const MAX_QUOTED_CHARS = 256;

/** The error is the same for a hidden item as for one that does not exist. */
export function noSuchItem(kind: ItemKind, name: string, legacy: boolean): RpcError {
  const quoted = name.slice(0, MAX_QUOTED_CHARS);
  return kind === 'prompt'
    ? new RpcError(INVALID_PARAMS, `Unknown prompt: ${quoted}`, 200)
    : new RpcError(legacy ? RESOURCE_NOT_FOUND : INVALID_PARAMS, `Resource not found: ${quoted}`, 200, { uri: name });
}

/** A call's state, as the result of a request about a resource or a prompt. These have no `isError`, so it throws. */
export function itemResult(state: Exclude<CallState, AskingCall>, kind: ItemKind, missing: RpcError): JsonObject {
  const { summary: call } = state;
  if (state.state === 'held') {
    const { id } = state.approval;
    const text = `The request is waiting for approval ${id}. Once an approver has decided, make the same request again.`;
    throw new RpcError(INVALID_REQUEST, text, 200, { code: 'approval_required', approval_id: id, call });
  }
  if (!state.isError) {
    if (state.toMcp) return { ...state.toMcp(), _meta: { 'toolgate/call': call } };
    const text = 'Its approval was spent by an identical request, which got the answer. Ask again for a new approval.';
    throw new RpcError(INVALID_REQUEST, text, 200, { code: 'approval_spent', call });
  }

  const text = textOf(state.content);
  if (call.outcome === 'not_run') throw new RpcError(INVALID_REQUEST, text, 200, { code: 'call_denied', call });
  const code = state.failure?.kind === 'rpc' ? state.failure.code : INTERNAL_ERROR;
  if (kind === 'resource' && (code === RESOURCE_NOT_FOUND || code === INVALID_PARAMS)) throw missing;
  // A client would take a missing method for one that the gateway lacks, with every source.
  const isRefusal = code === INVALID_PARAMS || code === METHOD_NOT_FOUND;
  throw new RpcError(isRefusal ? INVALID_PARAMS : INTERNAL_ERROR, text, 200, { code: 'call_failed', call });
}
