import { invalidField } from '@toolgate/contracts';
import { callsOf, textOf, type ReasoningPart, type Turn } from '@toolgate/conversation';
import { isJsonObject, parseLimitedJson, stringifyJson, type JsonObject } from '@toolgate/exact-json';
import { z } from 'zod';
import { extraChatFields, thoughtSignature, withoutItemIds } from '../shared/provider-state';

const VERSION = 'tg1.';

const object = z.custom<JsonObject>(isJsonObject);
const stateSchema = z.object({
  reasoning: z.array(z.object({ text: z.string(), options: z.record(z.string(), object).optional() })).optional(),
  /** Text that was kept out of a structured answer. */
  text: z.string().optional(),
  /** Gemini's thought signatures, each after the id of its call. */
  signatures: z.array(z.tuple([z.string(), z.string()])).optional(),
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

export function isRoundState(content: string): boolean {
  return content.startsWith(VERSION);
}

/** Undefined for content that is not the gateway's, such as OpenAI's own. */
export function readRoundState(content: string): RoundState | undefined {
  if (!isRoundState(content)) return undefined;
  try {
    return stateSchema.parse(parseLimitedJson(Buffer.from(content.slice(VERSION.length), 'base64url').toString()));
  } catch {
    throw invalidField('input', "a reasoning item's 'encrypted_content' was changed or cut short");
  }
}

/** Whether this is the content of the item that is written just before a round's calls. */
export function precedesCalls(content: string): boolean {
  const { signatures, chat, text } = readRoundState(content) ?? {};
  return (signatures ?? chat ?? text) !== undefined;
}

export function signedReasoning(parts: readonly ReasoningPart[]): RoundState['reasoning'] {
  if (!parts.some(({ options }) => options)) return undefined;
  return withoutItemIds(parts).map(({ text, options }) => ({ text, options }));
}

/** What a round with calls would lose in its items, if anything. */
export function callState(turn: Turn, textWithheld: boolean): RoundState | undefined {
  const signatures = callsOf(turn).flatMap(({ id, options }): [string, string][] => {
    const signature = thoughtSignature(options);
    return signature ? [[id, signature]] : [];
  });
  const extras = extraChatFields(turn);
  const state: RoundState = {};
  if (signatures.length > 0) state.signatures = signatures;
  if (extras.length > 0) state.chat = Object.fromEntries(extras);
  if (textWithheld && textOf(turn.parts)) state.text = textOf(turn.parts);
  return Object.keys(state).length > 0 ? state : undefined;
}
