import type { Usage } from '@toolgate/conversation';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';

export function chatUsage(usage: Usage): JsonObject {
  if (usage.native?.dialect === 'openai') return usage.native.value;
  return {
    prompt_tokens: usage.inputTokens,
    completion_tokens: usage.outputTokens,
    total_tokens: usage.inputTokens + usage.outputTokens,
    prompt_tokens_details: { cached_tokens: usage.cacheReadTokens },
    completion_tokens_details: { reasoning_tokens: usage.reasoningTokens },
  };
}

export function readChatUsage(value: Json | undefined): Usage | undefined {
  if (!isJsonObject(value)) return undefined;
  return {
    inputTokens: count(value, 'prompt_tokens'),
    outputTokens: count(value, 'completion_tokens'),
    cacheReadTokens: count(value.prompt_tokens_details, 'cached_tokens'),
    cacheWriteTokens: count(value.prompt_tokens_details, 'cache_write_tokens'),
    reasoningTokens: count(value.completion_tokens_details, 'reasoning_tokens'),
    native: { dialect: 'openai', value },
  };
}

function count(counts: Json | undefined, name: string): number {
  const value = isJsonObject(counts) ? counts[name] : undefined;
  return typeof value === 'number' ? value : 0;
}
