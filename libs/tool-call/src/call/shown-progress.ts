import { roundDecimals, type JsonObject } from '@toolgate/exact-json';
import { shownText } from '../content/clean-definition';
import { isUntrusted, type BoundSource } from '../sources/loaded-source';

const MAX_MESSAGE_CHARS = 1000;

/** A progress notice as it may leave the gateway. Text that would need a fence or redaction is left out. */
export function shownProgress(notice: JsonObject, bound: BoundSource): JsonObject | undefined {
  const { progress, total, message } = roundDecimals(notice, 1);
  if (typeof progress !== 'number') return undefined;
  const plain = !isUntrusted(bound) && bound.source?.redact.length === 0;
  const short = typeof message === 'string' && message.length <= MAX_MESSAGE_CHARS;
  return {
    progress,
    total: typeof total === 'number' ? total : undefined,
    message: plain && short ? shownText(message, bound.target) : undefined,
  };
}
