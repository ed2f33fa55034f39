import type { Part, ToolDefinition, Turn } from '@toolgate/conversation';
import { stringifyJson } from '@toolgate/exact-json';

const CHARS_PER_TOKEN = 4;
/** For each byte that UTF-8 needs beyond a character's first. A Chinese character then comes to one token. */
const TOKENS_PER_EXTRA_BYTE = 3 / 8;
/** What a provider writes around each turn and tool. */
const FRAME_TOKENS = 4;
/** About what a provider charges for a large image or a page. */
const IMAGE_TOKENS = 1600;
const BASE64_CHARS_PER_PAGE = 80_000;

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

function textTokens(text: string): number {
  return text.length / CHARS_PER_TOKEN + (Buffer.byteLength(text) - text.length) * TOKENS_PER_EXTRA_BYTE;
}
