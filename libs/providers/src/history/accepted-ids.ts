import { hash } from 'node:crypto';
import type { Turn } from '@toolgate/conversation';
import { rewriteCalls } from './rewrite-calls';

/**
 * The turns with a new id for each call whose own does not match `pattern`, or was used in an earlier turn. A new id
 * follows from the old one, so that the provider's cache holds from round to round.
 */
export function withAcceptedIds(turns: readonly Turn[], pattern: RegExp): Turn[] {
  const uses = new Map<string, number>();
  const latest = new Map<string, string>();
  return turns.map((turn) => {
    if (turn.role === 'tool') return withResultIds(turn, latest);
    return rewriteCalls(turn, (call) => {
      const earlier = uses.get(call.id) ?? 0;
      uses.set(call.id, earlier + 1);
      if (earlier === 0 && pattern.test(call.id)) return call;
      const digest = hash('sha512', `${earlier}:${call.id}`, 'base64');
      const id = digest.replace(/[+/]/g, '').slice(0, 9);
      latest.set(call.id, id);
      return { ...call, id };
    });
  });
}

function withResultIds(turn: Turn, ids: ReadonlyMap<string, string>): Turn {
  if (!turn.parts.some((part) => part.type === 'tool-result' && ids.has(part.callId))) return turn;
  const parts = turn.parts.map((part) =>
    part.type === 'tool-result' ? { ...part, callId: ids.get(part.callId) ?? part.callId } : part,
  );
  const message = turn.native?.dialect === 'openai' ? turn.native.value : undefined;
  const value = message && { ...message, tool_call_id: ids.get(message.tool_call_id as string) };
  return { ...turn, parts, native: value && { dialect: 'openai', value } };
}
