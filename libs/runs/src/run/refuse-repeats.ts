import type { ToolCallPart } from '@toolgate/conversation';
import { canonicalJson, parseArguments } from '@toolgate/exact-json';
import type { Refusal } from '@toolgate/tool-call';

const ALREADY_WAITING: Refusal = {
  reason: 'already_waiting',
  message: 'the same call is already waiting for approval or for an answer, and runs by itself once that is given',
};

/** Refuses a call that an earlier turn of the chat has put before an approver, who might otherwise approve both. */
export function refuseRepeats(pending: readonly ToolCallPart[]): (call: ToolCallPart) => Refusal | undefined {
  const keys = new Set(pending.map(keyOf));
  return (call) => (keys.size > 0 && keys.has(keyOf(call)) ? ALREADY_WAITING : undefined);
}

function keyOf({ name, arguments: written }: ToolCallPart): string {
  try {
    return canonicalJson([name, parseArguments(written).value]);
  } catch {
    // The guarded call refuses such arguments, with the reason.
    return '';
  }
}
