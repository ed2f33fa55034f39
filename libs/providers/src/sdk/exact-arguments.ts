import { randomUUID } from 'node:crypto';
import { Decimal, stringifyJson, type Json, type JsonObject } from '@toolgate/exact-json';
import { replayableArguments } from '../replayable-arguments';

/* The SDK reads and writes JSON with doubles, so arguments pass through it behind a mark that no one can guess. */
const MARK = randomUUID();
const MARKED_NUMBER = new RegExp(`"${MARK}(-?\\d[\\d.eE+-]*)"`, 'g');
/** Where Anthropic and Gemini put a call's arguments. A long decimal elsewhere, such as a log probability, must stay a number. */
const ARGUMENT_KEYS = new Set(['input', 'args']);
/** A stand-in as an object, or as JSON text inside a string. */
const STAND_IN = new RegExp(String.raw`\{"${MARK}":(\d+)\}|"\{\\"${MARK}\\":(\d+)\}"`, 'g');

/** A stand-in for a block or a message: a text block that holds only the mark, or a message that holds only that block. */
const MARKED_BLOCK = String.raw`\{"type":"text","text":"${MARK}#(\d+)"\}`;
const WRITTEN = new RegExp(String.raw`\{"role":"system","content":\[${MARKED_BLOCK}\]\}|${MARKED_BLOCK}`, 'g');

/** A provider's answer as text for the SDK, with each number that a double would round hidden in a string. */
export function hideNumbers(answer: Json): string {
  const inArguments = new Set<unknown>();
  return JSON.stringify(answer, function (this: JsonObject, key, value: unknown) {
    const original = this[key];
    const inside = ARGUMENT_KEYS.has(key) || inArguments.has(this);
    if (typeof original === 'bigint' || (inside && original instanceof Decimal)) return `${MARK}${String(original)}`;
    if (inside && typeof value === 'object') inArguments.add(value);
    return value;
  });
}

export function revealNumbers(argumentsText: string): string {
  return argumentsText.replace(MARKED_NUMBER, '$1');
}

/** The arguments of the calls in one request's history, and whatever else of it the SDK must not rewrite. */
export class HeldArguments {
  private readonly texts: string[] = [];
  private readonly written: string[] = [];

  /** Returns the stand-in to give the SDK. */
  hold(written: string): Record<string, number> {
    return { [MARK]: this.texts.push(replayableArguments(written) ? written : '{}') - 1 };
  }

  /** Returns the text of a stand-in for one of Anthropic's blocks or system messages. */
  holdWritten(value: JsonObject): string {
    return `${MARK}#${this.written.push(stringifyJson(value)) - 1}`;
  }

  restore(marked: string): string {
    const swap = (_match: string, message?: string, block?: string): string =>
      this.written[Number(message ?? block)] ?? '';
    const body = this.written.length > 0 ? marked.replace(WRITTEN, swap) : marked;
    return body.replace(STAND_IN, (_match, asObject: string | undefined, asText: string | undefined) => {
      const text = this.texts[Number(asObject ?? asText)] ?? '{}';
      return asObject === undefined ? stringifyJson(text) : text;
    });
  }
}
