import type { Passage } from '@toolgate/contracts';
import { callsOf, type Part, type ToolCallPart, type ToolResultPart, type Turn } from '@toolgate/conversation';
import { holdsFence, saysNotRun, SEARCH_NAME, type KnownTool } from '@toolgate/tool-call';

/** The source's tool behind a name that the model used. Undefined for a function of the app. */
export type ToolLookup = (name: string) => KnownTool | undefined;

/** The texts of some turns that a value can come from, in order. What the model itself said is not among them. */
export function passagesOf(turns: readonly Turn[], toolOf: ToolLookup): Passage[] {
  const passages: Passage[] = [];
  let calls = new Map<string, ToolCallPart>();
  for (const turn of turns) {
    const { role, parts } = turn;
    if (role === 'assistant') {
      calls = new Map(callsOf(turn).map((call) => [call.id, call]));
    } else if (role !== 'tool') {
      for (const part of parts) passages.push(...messagePassage(role, part));
    } else {
      // A search sends nothing, and the names that it finds are a server's words.
      const ran = parts
        .filter((part) => part.type === 'tool-result')
        .filter((result) => !saysNotRun(result) && calls.get(result.callId)?.name !== SEARCH_NAME);
      // A round's calls run at once, so all of them may have arrived before any was answered.
      for (const { callId } of ran) passages.push({ kind: 'sent', text: calls.get(callId)?.arguments ?? '' });
      for (const result of ran) {
        const name = calls.get(result.callId)?.name;
        passages.push(...resultPassage(result, name === undefined ? undefined : (toolOf(name) ?? name)));
      }
    }
  }
  return passages;
}

function messagePassage(role: 'system' | 'user', part: Part): Passage[] {
  if (part.type !== 'text' || part.attached) return [];
  return [{ kind: holdsFence(part.text) ? 'untrusted' : role, text: part.text }];
}

/** `tool` is a source's tool, or the name of the app's function. An error vouches for nothing. */
export function resultPassage(
  { content, isError }: Pick<ToolResultPart, 'content' | 'isError'>,
  tool: KnownTool | string | undefined,
): Passage[] {
  const text = content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
  const [name, known] = typeof tool === 'object' ? [tool.name, tool] : [tool];
  if (known?.untrusted || holdsFence(text)) return [{ kind: 'untrusted', text, tool: name }];
  return isError ? [] : [{ kind: known ? 'result' : 'function', text, tool: name }];
}
