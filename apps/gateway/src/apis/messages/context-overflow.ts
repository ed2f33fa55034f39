import type { ProviderError } from '@toolgate/providers';

/** How OpenAI, vLLM, SGLang, llama.cpp, Gemini and xAI say that a conversation does not fit. */
const OVERFLOW =
  /maximum (context|prompt) length|model's context length|exceeds the (available )?context (window|size)|input token count .{0,20}exceeds/i;
const LIMIT = /context length (?:is|of) (\d+)/i;
const INPUT = /(\d+) (?:tokens from the input|in the messages|in your prompt|input tokens|of text input)/i;
const OUTPUT = /(\d+) (?:tokens for|in|for) the (?:completion|output)|too large: (\d+)/i;

/**
 * Claude Code goes by Anthropic's wording: on one it lowers `max_tokens`, and on the other it compacts the conversation.
 * With any other wording, every later request of the session fails in the same way.
 */
export function inAnthropicWords({ message, body }: ProviderError): string {
  if (body?.code !== 'context_length_exceeded' && !OVERFLOW.test(message)) return message;
  const [limit = NaN, input = NaN, output = NaN] = [LIMIT, INPUT, OUTPUT].map((pattern) =>
    Number(pattern.exec(message)?.slice(1).find(Boolean)),
  );
  return input < limit && output > 0
    ? `input length and \`max_tokens\` exceed context limit: ${input} + ${output} > ${limit}. ${message}`
    : `prompt is too long. ${message}`;
}
