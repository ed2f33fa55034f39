import { invalidField } from '@toolgate/contracts';
import { callsOf, textOf, type ReasoningPart, type Turn } from '@toolgate/conversation';
import { isJsonObject, parseJson, stringifyJson, type JsonObject } from '@toolgate/exact-json';
import { z } from 'zod';

const VERSION = 'tg1.';
const PLAIN_CHAT_FIELDS = new Set(['role', 'content', 'tool_calls', 'refusal', 'annotations']);

const object = z.custom<JsonObject>(isJsonObject);
const stateSchema = z.object({
  reasoning: z.array(z.object({ text: z.string(), options: z.record(z.string(), object).optional() })).optional(),
  /** Text that was kept out of a structured answer. */
  text: z.string().optional(),
  /** The provider's id and Gemini's signature for each call of the round. */
  calls: z.array(z.object({ id: z.string().min(1), signature: z.string().optional() })).optional(),
  /** What a Chat Completions message had beside its text and calls. */
  chat: object.optional(),
});

/**
 * What a provider needs back and items have no field for. It travels as a reasoning item's `encrypted_content`.
 * All of it is the model's own output, and it grants nothing, so it is encoded and not sealed.
 */
export type RoundState = z.infer<typeof stateSchema>;

export function writeRoundState(state: RoundState): string | null {
  const text = stringifyJson(state);
  return text === '{}' ? null : VERSION + Buffer.from(text).toString('base64url');
}

/** Undefined for content that is not the gateway's, such as OpenAI's own. */
export function readRoundState(content: string): RoundState | undefined {
  if (!content.startsWith(VERSION)) return undefined;
  try {
    return stateSchema.parse(parseJson(Buffer.from(content.slice(VERSION.length), 'base64url').toString()));
  } catch {
    throw invalidField('input', "a reasoning item's 'encrypted_content' was changed or cut short");
  }
}

/**
 * OpenAI gives one part for each summary of an item, and the last has the content. Its id is left out, since OpenAI
 * would then demand the ids of the items that follow.
 */
export function signedReasoning(parts: readonly ReasoningPart[]): RoundState['reasoning'] {
  if (!parts.some(({ options }) => options)) return undefined;
  return parts.flatMap(({ text, options }, index) => {
    if (!options?.openai) return [{ text, options }];
    const { itemId, reasoningEncryptedContent } = options.openai;
    if (itemId && parts[index + 1]?.options?.openai?.itemId === itemId) return [];
    return [{ text, options: { openai: { reasoningEncryptedContent } } }];
  });
}

/** Set only for a round whose calls a provider would not take back from their items alone. */
export function callState(turn: Turn, textWithheld: boolean): RoundState | undefined {
  const calls = callsOf(turn).map(({ id, options }) => ({ id, signature: thoughtSignature(options) }));
  if (calls.length === 0) return undefined;
  const message = turn.native?.dialect === 'openai' ? turn.native.value : undefined;
  const extras = Object.entries(message ?? {}).filter(([name, value]) => value && !PLAIN_CHAT_FIELDS.has(name));
  const needed =
    extras.length > 0 ||
    calls.some(({ signature }) => signature) ||
    turn.parts.some(({ type, options }) => type === 'reasoning' && options?.anthropic);
  if (!needed) return undefined;
  return { calls, text: textWithheld ? textOf(turn.parts) : undefined, chat: message && Object.fromEntries(extras) };
}

export function thoughtSignature(options: Turn['options']): string | undefined {
  const signature = options?.google?.thoughtSignature;
  return typeof signature === 'string' ? signature : undefined;
}
