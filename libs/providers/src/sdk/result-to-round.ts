import type { LanguageModelV3Usage } from '@ai-sdk/provider';
import type { Dialect, Part, Round, Usage } from '@toolgate/conversation';
import { callIds } from '../call-ids';
import { brokeOff, endingOf } from '../round-ending';
import type { Upstream } from '../upstream';
import { revealNumbers } from './exact-arguments';
import type { SdkResult } from './fold-stream';
import type { SdkWire } from './sdk-wire';

export function resultToRound(
  result: SdkResult,
  { check, aside }: Pick<SdkWire, 'check' | 'aside'>,
  upstream: Upstream,
): Round {
  const { kind } = upstream.provider;
  const { raw, unified } = result.finishReason;
  // The Responses API gives a reason only for an answer that is incomplete.
  const said = kind === 'openai-responses' && !raw && unified !== 'error' ? 'stop' : endingOf(raw);
  const ending = unified === 'length' || unified === 'content-filter' ? unified : said;
  if (!ending) throw upstream.fault(brokeOff(raw));
  const problem = ending === 'stop' ? check.problem() : undefined;
  if (problem) throw upstream.fault(problem);

  const idFor = callIds();
  const parts = result.content.flatMap((part): Part[] => {
    const options = part.providerMetadata;
    if (part.type === 'text' || part.type === 'reasoning') return [{ type: part.type, text: part.text, options }];
    if (part.type === 'file' && typeof part.data === 'string') {
      return [{ type: 'file', mediaType: part.mediaType, source: { base64: part.data }, options }];
    }
    if (part.type !== 'tool-call' || part.providerExecuted) return [];
    const written = revealNumbers(part.input).trim() || '{}';
    return [{ type: 'tool-call', id: idFor(part.toolCallId), name: part.toolName, arguments: written, options }];
  });
  const natural = parts.some((part) => part.type === 'tool-call') ? 'tool-calls' : 'stop';
  const { stopSequence: stop_sequence, safeguardResults: safeguard_results } = result.providerMetadata?.anthropic ?? {};
  return {
    turn: { role: 'assistant', parts, refusal: aside.refusal || undefined },
    finish: ending === 'stop' ? natural : ending,
    usage: usageOf(result.usage, kind),
    model: result.response?.modelId,
    native: { dialect: kind, value: { stop_reason: raw, stop_sequence, safeguard_results, ...aside.native } },
  };
}

function usageOf(
  { inputTokens: input, outputTokens: output, raw }: LanguageModelV3Usage,
  dialect: Dialect,
): Usage | undefined {
  if (input.total === undefined && output.total === undefined) return undefined;
  return {
    inputTokens: input.total ?? 0,
    outputTokens: output.total ?? 0,
    cacheReadTokens: input.cacheRead ?? 0,
    cacheWriteTokens: input.cacheWrite ?? 0,
    reasoningTokens: output.reasoning ?? 0,
    native: raw && { dialect, value: raw },
  };
}
