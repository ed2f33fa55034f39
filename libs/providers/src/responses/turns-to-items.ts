import { messageStartOf, type FilePart, type Part, type ToolResultPart, type Turn } from '@toolgate/conversation';
import type { Json, JsonObject } from '@toolgate/exact-json';
import { replayableArguments } from '../replayable-arguments';
import { fileNote, flaggedText, isViewable, NOT_SHOWN } from '../result-content';
import { carriedItems } from './call-items';

/** A history as the `input` of the Responses API. */
export function turnsToItems(turns: readonly Turn[], images: boolean): JsonObject[] {
  // An output must be of its call's type, and a call that a model of another dialect made is a plain function's.
  const typedCalls = new Set<string>();

  function resultItems(part: Part): JsonObject[] {
    if (part.type !== 'tool-result') return [];
    const items = carriedItems(part);
    if (items?.every(({ type }) => type === 'function_call_output' || typedCalls.has(part.callId))) {
      return items.map((item) => withCallId(item, part.callId));
    }
    return [{ type: 'function_call_output', call_id: part.callId, output: resultOutput(part, images) }];
  }

  return turns.flatMap((turn): JsonObject[] => {
    const { role, parts, native } = turn;
    if (native?.dialect === 'openai-responses') return [native.value];
    if (role === 'tool') return parts.flatMap(resultItems);
    if (role !== 'assistant') return [{ role, content: parts.flatMap(inputContent) }];
    for (const part of parts) if (part.type === 'tool-call' && carriedItems(part)) typedCalls.add(part.id);
    return assistantItems(turn);
  });
}

function assistantItems({ parts }: Turn): JsonObject[] {
  // Each summary of a reasoning item is one part, and the last of them has the item's content.
  let summary: JsonObject[] = [];
  return parts.flatMap((part): JsonObject[] => {
    const items = carriedItems(part);
    if (part.type === 'tool-call') {
      const written = replayableArguments(part.arguments) ? part.arguments : '{}';
      const item = items?.[0] ?? { type: 'function_call', name: part.name || 'unnamed' };
      return [{ ...item, call_id: part.id, ...(item.type === 'function_call' && { arguments: written }) }];
    }
    if (items) return items;
    if (part.type === 'text') {
      const text = part.withheld ?? part.text;
      const content = [{ type: 'output_text', text }];
      return text ? [{ role: 'assistant', content, phase: messageStartOf(part)?.phase }] : [];
    }
    if (part.type !== 'reasoning') return [];
    if (part.options?.responses?.reasoningText) {
      return [{ type: 'reasoning', summary: [], content: [{ type: 'reasoning_text', text: part.text }] }];
    }
    if (part.text) summary.push({ type: 'summary_text', text: part.text });
    if (!part.options) return [];
    const item = { type: 'reasoning', summary, encrypted_content: part.options.openai?.reasoningEncryptedContent };
    summary = [];
    return item.encrypted_content ? [item] : [];
  });
}

/** The API's reference has a local shell's output name its call in `id`. */
function withCallId(item: JsonObject, id: string): JsonObject {
  return item.call_id ? { ...item, call_id: id } : { ...item, id };
}

function resultOutput(result: ToolResultPart, images: boolean): Json {
  const shown = result.content.filter((part): part is FilePart => part.type === 'file' && images && isViewable(part));
  const lines = result.content.flatMap((part) => {
    if (part.type === 'text') return part.text;
    return images && isViewable(part) ? [] : fileNote(part, NOT_SHOWN);
  });
  if (shown.length === 0) return flaggedText(result, lines.join('\n'));
  const text = flaggedText(result, lines.join('\n') || 'The tool returned an image.');
  return [{ type: 'input_text', text }, ...shown.flatMap(inputContent)];
}

function inputContent(part: Part): JsonObject[] {
  if (part.type === 'text') return [{ type: 'input_text', text: part.text }];
  if (part.type !== 'file') return [];
  const { mediaType, source, filename = 'document', options } = part;
  const url = 'url' in source ? source.url : `data:${mediaType};base64,${source.base64}`;
  if (mediaType.startsWith('image/')) {
    return [{ type: 'input_image', image_url: url, detail: options?.openai?.imageDetail }];
  }
  return ['url' in source ? { type: 'input_file', file_url: url } : { type: 'input_file', filename, file_data: url }];
}
