import { invalidField } from '@toolgate/contracts';
import type { VendorOptions } from '@toolgate/conversation';
import { isJsonObject, parseLimitedJson, stringifyJson, type JsonObject } from '@toolgate/exact-json';
import { z } from 'zod';

/*
 * What a provider needs back and Anthropic's blocks have no field for. It travels in the two opaque values that every
 * client returns: a call's id and a thinking block's signature. All of it is the model's own output, and it grants
 * nothing, so it is encoded and not sealed.
 */
const MARK = /^(?:(?:mcp|srv)?toolu|sig)_tg1_/;

const object = z.custom<JsonObject>(isJsonObject);

const extrasSchema = z.object({
  /** The model's name for a tool that was not on offer. */
  name: z.string().optional(),
  /** The id that leads back to the MCP rounds before the call, for a client that drops their blocks. */
  handed: z.string().optional(),
  /** Gemini's thought signature. */
  signature: z.string().optional(),
  /** A Chat Completions message's fields beside its text and calls, and the name of the one that held its reasoning. */
  chat: z.object({ fields: object, reasoning: z.string().optional() }).optional(),
});
export type CallExtras = z.infer<typeof extrasSchema>;

const carriedCallSchema = z
  .tuple([z.string(), z.int().min(0), z.string().min(1), extrasSchema.optional()])
  .transform(([round, position, id, extras]) => ({ round, position, id, extras }));

/** Where a call came from: its round, its place among the parts of that turn, and the provider's id for it. */
export type CarriedCall = z.infer<typeof carriedCallSchema>;

export function carriesState(value: unknown): boolean {
  return typeof value === 'string' && MARK.test(value);
}

export type CallPrefix = 'toolu' | 'mcptoolu' | 'srvtoolu';

export function writeCallId(prefix: CallPrefix, { round, position, id, extras }: CarriedCall): string {
  return pack(prefix, extras ? [round, position, id, extras] : [round, position, id]);
}

/** Undefined for an id that is not the gateway's. */
export function readCallId(id: string, param: string): CarriedCall | undefined {
  return unpack(carriedCallSchema, id, param);
}

/** Wraps provider state as a thinking block's signature. Anthropic's own signature is left as it is. */
export function writeSignature(options: VendorOptions | undefined): string {
  const signature = options?.anthropic?.signature;
  return typeof signature === 'string' ? signature : pack('sig', options ?? {});
}

/** Marks a thinking block that holds the gateway's own words, where a text block would be parsed as the answer. */
export const NOTICE: VendorOptions = { toolgate: {} };
export const NOTICE_SIGNATURE = pack('sig', NOTICE);

const optionsSchema = z.record(z.string(), object);

export function readSignature(signature: string, param: string): VendorOptions {
  return unpack(optionsSchema, signature, param) ?? (signature ? { anthropic: { signature } } : {});
}

function pack(prefix: string, state: object): string {
  return `${prefix}_tg1_${Buffer.from(stringifyJson(state)).toString('base64url')}`;
}

function unpack<T>(schema: z.ZodType<T>, text: string, param: string): T | undefined {
  if (!MARK.test(text)) return undefined;
  try {
    return schema.parse(parseLimitedJson(Buffer.from(text.replace(MARK, ''), 'base64url').toString()));
  } catch {
    throw invalidField(param, 'it was changed or cut short; send it back as it was received');
  }
}
