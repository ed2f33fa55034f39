import type { RoundFacts } from '../platform/run-observer';

const TAIL_BYTES = 2048;

/**
 * Finds the token usage at the end of a relayed answer, without parsing it. The model's text cannot match, since quotes
 * inside a JSON string are escaped.
 */
export function relayedUsage(chunks: readonly Buffer[]): RoundFacts['usage'] {
  const tail = chunks.map((chunk) => chunk.toString('latin1', Math.max(0, chunk.length - TAIL_BYTES))).join('');
  const usage = tail.slice(Math.max(0, tail.lastIndexOf('"usage"')));
  const input = /"(?:prompt|input)_tokens":\s*(\d+)/.exec(usage)?.[1];
  const output = /"(?:completion|output)_tokens":\s*(\d+)/.exec(usage)?.[1];
  return (input ?? output) ? { inputTokens: Number(input ?? 0), outputTokens: Number(output ?? 0) } : undefined;
}
