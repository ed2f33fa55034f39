import type { Part, ToolCallPart, Turn } from '@toolgate/conversation';
import { isJsonObject } from '@toolgate/exact-json';

/** The turn with each call given the id that `rename` returns, or dropped for null, in its native form too. */
export function withCalls(turn: Turn, rename: (call: ToolCallPart) => string | null): Turn {
  const ids = new Map<unknown, string>();
  const parts = turn.parts.flatMap((part): Part[] => {
    if (part.type !== 'tool-call') return [part];
    const id = rename(part);
    if (id === null) return [];
    ids.set(part.id, id);
    return [{ ...part, id }];
  });
  if (turn.native?.dialect !== 'openai') return { ...turn, parts, native: undefined };

  const { tool_calls: written, ...message } = turn.native.value;
  const calls = (Array.isArray(written) ? written : []).flatMap((call) =>
    isJsonObject(call) && ids.has(call.id) ? [{ ...call, id: ids.get(call.id) }] : [],
  );
  const value = calls.length > 0 ? { ...message, tool_calls: calls } : message;
  return { ...turn, parts, native: { dialect: 'openai', value } };
}
