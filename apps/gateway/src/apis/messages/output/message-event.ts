import { stringifyJson } from '@toolgate/exact-json';

export function messageEvent(type: string, fields?: object): string {
  return `event: ${type}\ndata: ${stringifyJson({ type, ...fields })}\n\n`;
}
