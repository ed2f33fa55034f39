import { stringifyJson, type JsonObject } from '@toolgate/exact-json';

export function dataEvent(data: JsonObject): string {
  return `data: ${stringifyJson(data)}\n\n`;
}

/** An event whose name is repeated as the `type` of its data. */
export function typedEvent(type: string, data: JsonObject = {}): string {
  return `event: ${type}\n${dataEvent({ type, ...data })}`;
}
