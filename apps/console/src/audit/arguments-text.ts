import type { CallRecord } from '@toolgate/contracts';
import { stringifyJson } from '@toolgate/exact-json';
import { cut } from '../text/format';
import { showJson } from '../text/indent-json';

/** The log holds a string where the model wrote something other than an object. */
function textOf({ erased, arguments: value }: CallRecord, write: (value: unknown) => string): string {
  if (erased) return '(erased)';
  return typeof value === 'string' ? value : write(value);
}

export const argumentsLine = (call: CallRecord): string => cut(textOf(call, stringifyJson), 60);

export const argumentsBlock = (call: CallRecord): string => textOf(call, showJson);
