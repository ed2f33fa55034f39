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

/** The arguments of the calls in one request's history. */
export class HeldArguments {
  private readonly texts: string[] = [];

  /** Returns the stand-in to give the SDK. */
  hold(written: string): Record<string, number> {
    return { [MARK]: this.texts.push(replayableArguments(written) ? written : '{}') - 1 };
  }

  restore(body: string): string {
    return body.replace(STAND_IN, (_match, asObject: string | undefined, asText: string | undefined) => {
      const text = this.texts[Number(asObject ?? asText)] ?? '{}';
      return asObject === undefined ? stringifyJson(text) : text;
    });
  }
}
