import type { ToolCallPart, Turn } from '@toolgate/conversation';
import { isJsonObject, type Json } from '@toolgate/exact-json';

/** The turn with what `rewrite` makes of each call, in its native form too. The same turn if no call changes. */
export function rewriteCalls(turn: Turn, rewrite: (call: ToolCallPart) => ToolCallPart): Turn {
  if (turn.role !== 'assistant') return turn;
  const parts = turn.parts.map((part) => (part.type === 'tool-call' ? rewrite(part) : part));
  if (parts.every((part, index) => part === turn.parts[index])) return turn;
  const written = turn.native?.dialect === 'openai' ? turn.native.value.tool_calls : undefined;
  if (!Array.isArray(written)) return { ...turn, parts, native: undefined };

  const calls = parts.filter((part) => part.type === 'tool-call');
  const tool_calls = written.filter(isJsonObject).map((call, index): Json => {
    const { id, name, arguments: text } = calls[index] as ToolCallPart;
    const target = isJsonObject(call.function) ? { ...call.function, name, arguments: text } : call.function;
    return { ...call, id, function: target };
  });
  return { ...turn, parts, native: { dialect: 'openai', value: { ...turn.native?.value, tool_calls } } };
}
