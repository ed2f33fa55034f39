import type { Dialect, Usage } from '@toolgate/conversation';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { readChatUsage } from '../../chat/chat-usage';
import { readResponseUsage } from '../../responses/response-to-round';
import { CHARS_PER_TOKEN, estimateBodyTokens } from '../estimate-tokens';
import type { Progress } from '../meter';
import type { ModelOperation } from '../ports';
import { countable } from '../token-counts';
import { dataLinesWith, mentionsUsage, USAGE_OBJECT } from './stream-lines';

/** The start of a text that the model wrote. The Responses API repeats each whole, so there only deltas count. */
const OUTPUT = /"(?:content|text|thinking|reasoning|reasoning_content|refusal|arguments|partial_json)": ?"/g;
const RESPONSES_OUTPUT = /"delta": ?"/g;
const ERROR = /"(?:error|response\.failed)"(?!: ?null)/g;
const END = /\[DONE\]|"finish_reason": ?"|"message_stop"|"response\.(?:completed|incomplete)"/;

/** Finds a relayed answer's usage, errors and amount of output. Of a stream it parses only the few events that matter. */
export class AnswerReader {
  /** The first error that the provider wrote into its answer. */
  error: JsonObject | undefined;
  /** Whether a stream that has no output has come to its proper end. */
  ended = false;

  constructor(
    private readonly dialect: Dialect,
    private readonly progress: Progress,
  ) {}

  readWhole(body: Buffer, operation: ModelOperation): void {
    if (operation === 'embeddings') return this.readEmbeddings(body);
    const answer = parsed(body.toString());
    if (answer.error) this.error = answer;
    this.progress.final = this.usageOf(answer.usage);
    if (!this.progress.final) {
      this.progress.outputTokens = estimateBodyTokens(answer.choices ?? answer.content ?? answer.output);
    }
  }

  readLines(text: string): void {
    const { progress } = this;
    progress.outputTokens +=
      outputLength(text, this.dialect === 'openai-responses' ? RESPONSES_OUTPUT : OUTPUT) / CHARS_PER_TOKEN;
    if (mentionsUsage(text)) for (const { data } of dataLinesWith(text, USAGE_OBJECT)) this.readUsage(parsed(data));
    if (progress.outputTokens > 0) return;
    this.ended ||= END.test(text);
    for (const { data } of dataLinesWith(text, ERROR)) {
      const event = parsed(data);
      const inner = isJsonObject(event.response) ? event.response : event;
      if (inner.error || event.type === 'error' || event.object === 'error') this.error ??= inner;
    }
  }

  /** Anthropic counts the input at the start, and at the end gives only what has changed. */
  private readUsage({ message, response, usage }: JsonObject): void {
    const { progress } = this;
    if (isJsonObject(message)) progress.early = this.usageOf(message.usage);
    const given = isJsonObject(response) ? response.usage : usage;
    if (!isJsonObject(given)) return;
    const changed = Object.entries(given).filter(([, value]) => value !== null && value !== 0);
    if (changed.length > 0) {
      progress.final = this.usageOf({ ...progress.early?.native?.value, ...Object.fromEntries(changed) });
    }
  }

  /** The vectors may take many megabytes, and hold none of the app's text. */
  private readEmbeddings(body: Buffer): void {
    const at = body.lastIndexOf('"usage"');
    const usage = at === -1 ? '' : body.toString('latin1', at, at + 512);
    const [, tokens] = /"prompt_tokens":\s*(\d+)/.exec(usage) ?? /"total_tokens":\s*(\d+)/.exec(usage) ?? [];
    if (Number(tokens) > 0) this.progress.final = readChatUsage({ prompt_tokens: Number(tokens) });
  }

  private usageOf(usage: Json | undefined): Usage | undefined {
    if (this.dialect === 'openai-responses') return readResponseUsage(usage);
    if (this.dialect !== 'anthropic') return readChatUsage(usage);
    return isJsonObject(usage) ? anthropicUsage(usage) : undefined;
  }
}

function anthropicUsage(usage: JsonObject): Usage {
  const [read, written] = [countable(usage.cache_read_input_tokens), countable(usage.cache_creation_input_tokens)];
  const details = isJsonObject(usage.output_tokens_details) ? usage.output_tokens_details : {};
  // The totals leave out what it took to compact the history.
  const steps = Array.isArray(usage.iterations) ? usage.iterations.filter(isJsonObject) : [];
  const billed = [usage, ...steps.filter(({ type }) => type === 'compaction')];
  const sum = (name: string): number => billed.reduce((total, step) => total + countable(step[name]), 0);
  return {
    inputTokens: sum('input_tokens') + read + written,
    outputTokens: sum('output_tokens'),
    cacheReadTokens: read,
    cacheWriteTokens: written,
    reasoningTokens: countable(details.thinking_tokens),
    native: { dialect: 'anthropic', value: usage },
  };
}

/** Counts are small numbers, so the built-in parser, which is the fastest, will do. */
function parsed(text: string): JsonObject {
  try {
    const value = JSON.parse(text) as Json;
    return isJsonObject(value) ? value : {};
  } catch {
    return {};
  }
}

/** The length of the JSON strings that start where the global `opening` matches. */
function outputLength(text: string, opening: RegExp): number {
  let length = 0;
  for (opening.lastIndex = 0; opening.test(text);) {
    const start = opening.lastIndex;
    let end = text.indexOf('"', start);
    while (end !== -1 && text[end - 1] === '\\' && text[end - 2] !== '\\') end = text.indexOf('"', end + 1);
    if (end === -1) break;
    length += end - start;
    opening.lastIndex = end + 1;
  }
  return length;
}
