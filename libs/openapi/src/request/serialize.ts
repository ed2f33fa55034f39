import { isJsonObject, stringifyJson, type Json } from '@toolgate/exact-json';
import type { Serialization, Style } from '../plan/request-plan';

/** A name and its value. Only the value is encoded already, since its delimiters must stay bare. */
export type Pair = [name: string, value: string];

type Encode = (text: string) => string;

const DELIMITERS: Partial<Record<Style, string>> = { spaceDelimited: ' ', pipeDelimited: '|', tabDelimited: '\t' };

export const verbatim: Encode = (text) => text;

/** Leaves only RFC 3986's unreserved characters. Throws a `URIError` for half a surrogate pair. */
export const percentEncode: Encode = (text) =>
  encodeURIComponent(text).replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);

/** For `allowReserved`. What would end the value or change it, as `&`, `;`, `#` and `+` would, is still encoded. */
export const encodeUnreserved: Encode = (text) =>
  percentEncode(text).replace(/%(3A|2F|3F|40|21|24|28|29|2A|2C|3D|5B|5D)/g, decodeURIComponent);

/** Numbers keep their digits. No style defines a list or object inside another, so that is written as JSON. */
export function plainText(value: Json): string {
  return typeof value === 'string' ? value : value === null ? '' : stringifyJson(value);
}

/** For a query, a cookie or a form. */
export function toPairs(name: string, value: Json, { style, explode }: Serialization, encode: Encode): Pair[] {
  if (style === 'json') return [[name, encode(stringifyJson(value))]];
  if (style === 'deepObject') return deepPairs(name, value, encode);
  if (explode && Array.isArray(value)) return value.map((item) => [name, encode(plainText(item))]);
  if (explode && isJsonObject(value)) return membersOf(value).map(([key, item]) => [key, encode(plainText(item))]);
  const items = flatItems(value, encode);
  return items.length === 0 ? [] : [[name, items.join(delimiterOf(style, encode))]];
}

/** For a path or a header. */
export function toText(name: string, value: Json, { style, explode }: Serialization, encode: Encode): string {
  if (style === 'json') return encode(stringifyJson(value));
  if (style === 'matrix') {
    const pairs = toPairs(name, value, { style, explode }, encode);
    return pairs.map(([key, text]) => `;${encode(key)}${text && '='}${text}`).join('');
  }
  const items =
    explode && isJsonObject(value)
      ? membersOf(value).map(([key, item]) => `${encode(key)}=${encode(plainText(item))}`)
      : flatItems(value, encode);
  return style === 'label' ? `.${items.join(explode ? '.' : ',')}` : items.join(delimiterOf(style, encode));
}

export function joinPairs(pairs: readonly Pair[], separator: string): string {
  return pairs.map(([name, value]) => `${percentEncode(name)}=${value}`).join(separator);
}

/** Without those that are null. */
export function membersOf(value: object): [string, Json][] {
  return Object.entries(value as Record<string, Json>).filter(([, item]) => item !== null);
}

function deepPairs(name: string, value: Json, encode: Encode): Pair[] {
  if (!Array.isArray(value) && !isJsonObject(value)) return [[name, encode(plainText(value))]];
  return membersOf(value).flatMap(([key, item]) => deepPairs(`${name}[${key}]`, item, encode));
}

function flatItems(value: Json, encode: Encode): string[] {
  const items = isJsonObject(value)
    ? membersOf(value).flatMap((member) => member)
    : Array.isArray(value)
      ? value
      : [value];
  return items.map((item) => encode(plainText(item)));
}

function delimiterOf(style: Style, encode: Encode): string {
  const delimiter = DELIMITERS[style];
  return delimiter === undefined ? ',' : encode(delimiter);
}
