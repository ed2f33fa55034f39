import type { Part, ToolDefinition, Turn } from '@toolgate/conversation';
import { isJsonObject, stringifyJson, type Json } from '@toolgate/exact-json';

export const CHARS_PER_TOKEN = 4;
/** For each byte that UTF-8 needs beyond a character's first. A Chinese character then comes to one token. */
const TOKENS_PER_EXTRA_BYTE = 3 / 8;
/** What a provider writes around each turn and tool. */
const FRAME_TOKENS = 4;
/** About what a provider charges for a large image or a page. */
const IMAGE_TOKENS = 1600;
const BASE64_CHARS_PER_PAGE = 80_000;
/** The fields in which the dialects give a file, or its URL. */
const FILE_FIELDS = new Set(['url', 'image_url', 'file_url', 'file_data', 'data']);

/** The size of a prompt where no provider can be asked. Each model has its own tokenizer, so this is only a guide. */
export function estimateTokens(turns: readonly Turn[], tools: readonly ToolDefinition[]): number {
  const framed = [
    ...turns.map(({ parts }) => partsTokens(parts)),
    ...tools.map(({ name, description = '', parameters }) =>
      textTokens(name + description + stringifyJson(parameters)),
    ),
  ];
  return Math.ceil(framed.reduce((sum, tokens) => sum + tokens + FRAME_TOKENS, 0));
}

/** The same for a relayed body, or a part of one, in any dialect. `name` is that of the field which holds the value. */
export function estimateBodyTokens(value: Json | undefined, name = ''): number {
  if (Array.isArray(value)) return value.reduce<number>((sum, item) => sum + estimateBodyTokens(item), 0);
  if (isJsonObject(value))
    return Object.keys(value).reduce((sum, key) => sum + 1 + estimateBodyTokens(value[key], key), 0);
  if (typeof value !== 'string') return value === undefined ? 0 : 1;
  if (!FILE_FIELDS.has(name) || !/^(data:|https?:|[\w+/]{200})/.test(value)) return textTokens(value);
  return IMAGE_TOKENS * (/^(data:application|JVBER)/.test(value) ? Math.ceil(value.length / BASE64_CHARS_PER_PAGE) : 1);
}

function partsTokens(parts: readonly Part[]): number {
  return parts.reduce((sum, part) => sum + partTokens(part), 0);
}

function partTokens(part: Part): number {
  switch (part.type) {
    case 'text':
    case 'reasoning':
      return textTokens(part.text);
    case 'tool-call':
      return textTokens(part.name + part.arguments);
    case 'tool-result':
      return partsTokens(part.content);
    case 'file':
      if (part.mediaType.startsWith('image/') || 'url' in part.source) return IMAGE_TOKENS;
      if (part.mediaType.startsWith('text/')) return textTokens(Buffer.from(part.source.base64, 'base64').toString());
      return IMAGE_TOKENS * Math.ceil(part.source.base64.length / BASE64_CHARS_PER_PAGE);
  }
}

export function textTokens(text: string): number {
  return text.length / CHARS_PER_TOKEN + (Buffer.byteLength(text) - text.length) * TOKENS_PER_EXTRA_BYTE;
}
