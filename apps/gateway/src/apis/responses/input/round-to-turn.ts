import type { Part, ToolCallPart, Turn, VendorOptions } from '@toolgate/conversation';
import { carrying, turnsToChatMessages } from '@toolgate/providers';
import type { ToolNamer } from '../../shared/tool-namer';
import { readItemId } from '../item-id';
import { readRoundState, type RoundState } from '../round-state';
import { contentParts } from './content-schema';
import type { PastRound } from './group-rounds';
import type { ItemOf } from './item';

/** The longest id that OpenAI takes for a call. */
const MAX_CALL_ID_LENGTH = 40;

/** The turn as the model wrote it, as far as its items tell. Its calls are in the order of the round's. */
export function roundToTurn({ said, calls }: PastRound, nameOf: ToolNamer): Turn {
  if (said[0]?.type === 'recalled') return said[0].turn;
  let state: RoundState = {};
  const parts = said.flatMap((item): Part[] => {
    if (item.type === 'message') return messageParts(item);
    if (item.type === 'hosted') return [{ type: 'reasoning', text: '', options: carrying([item.native]) }];
    if (item.type === 'recalled') return [];
    const own = readRoundState(item.encrypted_content ?? '');
    state = { ...state, ...own };
    return reasoningParts(item, own);
  });
  // The rest of the state belongs with calls, and a client may have dropped those.
  if (calls.length === 0) return { role: 'assistant', parts };
  if (state.text) parts.push({ type: 'text', text: state.text });

  const signatures = new Map(state.signatures);
  for (const { item } of calls) {
    const id = callIdOf(item);
    const part: ToolCallPart =
      item.type === 'app_call'
        ? item.part
        : { type: 'tool-call', id, name: nameOf(item.server_label, item.name), arguments: item.arguments };
    const signature = signed(signatures.get(id));
    parts.push(signature ? { ...part, options: { ...part.options, ...signature } } : part);
  }
  if (!state.chat) return { role: 'assistant', parts };
  const [message] = turnsToChatMessages([
    { role: 'assistant', parts: parts.filter(({ type }) => type !== 'reasoning') },
  ]);
  return { role: 'assistant', parts, native: { dialect: 'openai', value: { ...state.chat, ...message } } };
}

/** The id under which a provider knows a call. */
export function callIdOf(item: { id: string } | ItemOf<'app_call'>): string {
  return 'part' in item ? item.part.id : (readItemId(item.id)?.callId ?? item.id.slice(-MAX_CALL_ID_LENGTH));
}

function messageParts({ content, phase, extra_content }: ItemOf<'message'>): Part[] {
  const options = phase ? { openai: { phase } } : signed(extra_content?.google.thought_signature);
  return contentParts(content).map((part) => (options && part.type === 'text' ? { ...part, options } : part));
}

function reasoningParts(item: ItemOf<'reasoning'>, state: RoundState | undefined): Part[] {
  if (state?.reasoning) return state.reasoning.map((part) => ({ type: 'reasoning', ...part }));
  const text = ((item.content?.length ? item.content : item.summary) ?? []).map((part) => part.text).join('\n\n');
  if (item.encrypted_content && !state) {
    return [{ type: 'reasoning', text, options: { openai: { reasoningEncryptedContent: item.encrypted_content } } }];
  }
  return text ? [{ type: 'reasoning', text }] : [];
}

function signed(thoughtSignature: string | undefined): VendorOptions | undefined {
  return thoughtSignature ? { google: { thoughtSignature } } : undefined;
}
