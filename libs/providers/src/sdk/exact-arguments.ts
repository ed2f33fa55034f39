import { randomUUID } from 'node:crypto';
import { stringifyJson, type Json } from '@toolgate/exact-json';
import { replayableArguments } from '../replayable-arguments';

/* The SDK reads and writes JSON with doubles, so arguments pass through it behind a mark that no one can guess. */
const MARK = randomUUID();
const MARKED_INTEGER = new RegExp(`"${MARK}(-?\\d+)"`, 'g');
/** A stand-in as an object, or as JSON text inside a string. */
const STAND_IN = new RegExp(String.raw`\{"${MARK}":(\d+)\}|"\{\\"${MARK}\\":(\d+)\}"`, 'g');

/** A provider's answer as text for the SDK, with each large integer hidden in a string. */
export function hideIntegers(answer: Json): string {
  return JSON.stringify(answer, (_key, value: unknown) => (typeof value === 'bigint' ? `${MARK}${value}` : value));
}

export function revealIntegers(argumentsText: string): string {
  return argumentsText.replace(MARKED_INTEGER, '$1');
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
