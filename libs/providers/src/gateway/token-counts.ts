import type { TokenCounts } from '@toolgate/contracts';
import type { Usage } from '@toolgate/conversation';
import { isJsonObject } from '@toolgate/exact-json';

/** Far above any real round. It keeps a provider's nonsense from overflowing a sum. */
const MAX_TOKENS = 1e9;

/** A provider may report any number. */
export function countable(tokens: unknown, most = MAX_TOKENS): number {
  return typeof tokens === 'number' && tokens > 0 ? Math.min(Math.ceil(tokens), most) : 0;
}

export function tokenCounts(usage: Partial<Usage>): TokenCounts {
  const input = countable(usage.inputTokens);
  const read = countable(usage.cacheReadTokens, input);
  // xAI, and Gemini's compatible API, leave the reasoning out of the output, and have it in the total.
  const total = usage.native?.dialect === 'openai' ? countable(usage.native.value.total_tokens) : 0;
  const output = Math.max(countable(usage.outputTokens), total - input);
  return {
    input_tokens: input,
    output_tokens: output,
    cache_read_tokens: read,
    cache_write_tokens: countable(usage.cacheWriteTokens, input - read),
    reasoning_tokens: countable(usage.reasoningTokens, output),
  };
}

/** Of Anthropic's cache writes, those that last an hour, and cost more. */
export function hourTokens({ native }: Partial<Usage>, { cache_write_tokens }: TokenCounts): number {
  const writes = native?.value.cache_creation;
  return isJsonObject(writes) ? countable(writes.ephemeral_1h_input_tokens, cache_write_tokens) : 0;
}
