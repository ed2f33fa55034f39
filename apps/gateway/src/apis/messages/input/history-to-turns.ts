import { invalidField } from '@toolgate/contracts';
import type { Part, ToolCallPart, ToolResultPart, Turn } from '@toolgate/conversation';
import { stringifyJson } from '@toolgate/exact-json';
import { turnsToChatMessages } from '@toolgate/providers';
import type { OfferedTool } from '@toolgate/tool-call';
import { withoutItemIds } from '../../shared/provider-state';
import { toolNamer, type ToolNamer } from '../../shared/tool-namer';
import { cacheMark } from './content-blocks';
import type { History, PastCall, PastRound } from './history';
import { serverLabel } from './mcp-servers';

/** The conversation as the provider saw it, each round followed by its results. */
export function historyToTurns({ entries }: History, tools: readonly OfferedTool[]): Turn[] {
  const nameOf = toolNamer(tools);
  return entries.flatMap((entry): Turn[] => {
    if (entry.role !== 'round') return [entry];
    const turn = roundTurn(entry, nameOf);
    return entry.calls.length > 0 ? [turn, { role: 'tool', parts: entry.calls.map(resultPart) }] : [turn];
  });
}

function roundTurn({ said, calls }: PastRound, nameOf: ToolNamer): Turn {
  const placed = calls.map((call, index) => ({
    part: callPart(call, nameOf),
    position: call.carried?.position ?? said.length + index,
  }));
  const waiting = withoutItemIds(said).reverse();
  const parts: Part[] = [];
  for (const { part, position } of placed.sort((a, b) => a.position - b.position)) {
    while (parts.length < position && waiting.length > 0) parts.push(waiting.pop() as Part);
    parts.push(part);
  }
  const turn: Turn = { role: 'assistant', parts: [...parts, ...waiting.reverse()] };

  const chat = calls.find(({ carried }) => carried?.extras?.chat)?.carried?.extras?.chat;
  if (!chat) return turn;
  const [{ reasoning_content: reasoning = '', ...message } = {}] = turnsToChatMessages([turn]);
  const value = { ...chat.fields, ...(chat.reasoning && { [chat.reasoning]: reasoning }), ...message };
  return { ...turn, native: { dialect: 'openai', value } };
}

function callPart({ block, carried, id }: PastCall, nameOf: ToolNamer): ToolCallPart {
  const { name, signature: thoughtSignature } = carried?.extras ?? {};
  return {
    type: 'tool-call',
    id,
    name: name ?? (block.type === 'tool_use' ? block.name : nameOf(serverLabel(block.server_name), block.name)),
    arguments: stringifyJson(block.input),
    options: thoughtSignature ? { ...cacheMark(block), google: { thoughtSignature } } : cacheMark(block),
  };
}

function resultPart({ block, param, id, result }: PastCall): ToolResultPart {
  const part = { type: 'tool-result', callId: id } as const;
  if (result) return { ...part, ...result };
  if (block.type === 'tool_use') throw invalidField(param, "this call has no 'tool_result' in the next message");
  // A stream that broke off leaves such a call, and providers refuse one that has no result.
  const text = 'Error: the result of this call is missing. The tool may have run.';
  return { ...part, content: [{ type: 'text', text }], isError: true };
}
