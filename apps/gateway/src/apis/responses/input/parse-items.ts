import { fieldName, parseInput } from '@toolgate/contracts';
import type { Turn } from '@toolgate/conversation';
import type { JsonObject } from '@toolgate/exact-json';
import { asInput, itemToCall, runsAtProvider } from '@toolgate/providers';
import { z } from 'zod';
import { summaryTurns } from '../compaction/summary';
import { readItemId } from '../item-id';
import { pastSearch, pastSearchOutput } from '../search-items';
import { contentParts, contentSchema, isSealed } from './content-schema';
import { itemId, itemSchema, type Item, type ItemOf } from './item';
import { outputContent } from './output-content';

type Path = readonly PropertyKey[];

const READ_AS_WRITTEN = new Set<unknown>(itemSchema.options.map(({ shape }) => shape.type.value));
const APP_OUTPUT = /^((function|custom_tool|local_shell|shell|apply_patch|computer)_call|tool_search)_output$/;
const HOSTED =
  /^((web_search|file_search|code_interpreter|image_generation|shell|clock)_call|program|(program|shell_call|clock_call)_output|current_time_reminder|reasoning_deadline)$/;

const name = z.string().min(1);
const typedSchema = z.object({ type: z.string(), id: itemId.nullish() });
const callSchema = z.object({ call_id: name });
const NAMED_CALLS = new Map<unknown, z.ZodType<{ call_id: string }>>([
  ['function_call', callSchema.extend({ name, arguments: z.string() })],
  ['custom_tool_call', callSchema.extend({ name, input: z.string() })],
]);

/** `field` is where errors say that the items are. */
export function parseItems(written: readonly JsonObject[], field: string): Item[] {
  const hostedCalls = new Set<unknown>();
  // A hosted search has no call id: each output answers the oldest search that has none.
  const openSearches: ItemOf<'mcp_call'>[] = [];
  return written.flatMap((item, index): Item | Item[] => {
    const at = [field, index];
    if (READ_AS_WRITTEN.has(item.type)) return ownItem(item, at);
    const { type, id: given } = parseInput(typedSchema, item, at);
    const id = given ?? undefined;
    // Tools come from discovery alone, so nothing of a replayed list is read.
    if (type === 'mcp_list_tools') return [];
    if (type === 'tool_search_call' && runsAtProvider(item)) {
      const search = pastSearch(id ?? `search_${index}`, item);
      openSearches.push(search);
      return search;
    }
    if (type === 'tool_search_output' && runsAtProvider(item)) {
      const search = openSearches.shift();
      if (search) search.output = pastSearchOutput(item);
      return [];
    }

    const native = asInput({ ...item, id: readItemId(id)?.callId ?? id });
    const call = itemToCall(native);
    if (call) {
      const { call_id: callId } = parseInput(NAMED_CALLS.get(type) ?? callSchema, item, at);
      const part = { ...call, id: readItemId(callId)?.callId ?? callId };
      return { type: 'app_call', id, callId, part, ifUnanswered: ifUnanswered(item) };
    }
    if (APP_OUTPUT.test(type) && !runsAtProvider(item) && !hostedCalls.has(item.call_id)) {
      const callId = item.call_id ?? (type === 'local_shell_call_output' ? id : undefined);
      const { content, sealed } = outputContent(item, at);
      const refusedAs = sealed ? fieldName([...at, 'output']) : undefined;
      if (typeof callId === 'string') return { type: 'app_output', callId, content, native, refusedAs };
      // Codex reports events of its own in an output that answers no call.
      return { type: 'turn', turn: nativeTurn('user', content, native), refusedAs };
    }
    if (!HOSTED.test(type)) return otherItem(native, id, at);
    if (type === 'shell_call') hostedCalls.add(item.call_id);
    return { type: 'hosted', id, native, droppedAs: `input: ${type}` };
  });
}

function ownItem(written: JsonObject, at: Path): Item {
  const item = parseInput(itemSchema, written, at);
  if (item.type !== 'message' || item.role === 'assistant') return item;
  const native = { role: item.role, content: written.content };
  const turn = nativeTurn(item.role === 'user' ? 'user' : 'system', contentParts(item.content), native);
  return { type: 'turn', turn };
}

function otherItem(native: JsonObject, id: string | undefined, at: Path): Item | Item[] {
  const { type, encrypted_content: content } = native;
  if (type === 'additional_tools' || type === 'configuration_update') {
    return { type: 'turn', turn: nativeTurn('system', [], native) };
  }
  if (type === 'agent_message') {
    const parts = parseInput(contentSchema, native.content, [...at, 'content']);
    const refusedAs = isSealed(parts) ? fieldName([...at, 'content']) : undefined;
    return { type: 'turn', turn: nativeTurn('user', contentParts(parts), native), refusedAs };
  }
  const summary = type === 'compaction' && typeof content === 'string' ? summaryTurns(content) : undefined;
  if (summary) return summary.map((turn) => ({ type: 'turn', turn }));
  const field = type === 'compaction' ? 'encrypted_content' : 'type';
  return { type: 'hosted', id, native, refusedAs: fieldName([...at, field]) };
}

function nativeTurn(role: Turn['role'], parts: Turn['parts'], value: JsonObject): Turn {
  return { role, parts, native: { dialect: 'openai-responses', value } };
}

function ifUnanswered({ status, async }: JsonObject): string | undefined {
  if (status === 'incomplete') return 'Error: the call was not run: it was cut short.';
  return async === true ? 'The call is still running. Its result will come later.' : undefined;
}
