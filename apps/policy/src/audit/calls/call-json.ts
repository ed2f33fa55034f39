import { stringifyJson } from '@toolgate/exact-json';
import type { FoldedCall } from './fold-call';

/** The arguments are spliced in as text, since a double would round their numbers. */
export function callJson({ argumentsJson, ...call }: FoldedCall): string {
  return `${stringifyJson({ ...call, arguments: undefined }).slice(0, -1)},"arguments":${argumentsJson}}`;
}
