import { unescape } from 'node:querystring';
import type { Json, JsonObject } from '@toolgate/exact-json';

/** What a `$ref` of the form `#` or `#/a/b` points at. Nothing outside the schema is ever fetched. */
export function resolveReference(root: JsonObject, reference: Json | undefined): Json | undefined {
  if (typeof reference !== 'string' || !/^#(\/|$)/.test(reference)) return undefined;
  let node: Json | undefined = root;
  for (const step of unescape(reference).split('/').slice(1)) {
    const key = step.replaceAll('~1', '/').replaceAll('~0', '~');
    if (typeof node !== 'object' || node === null || !Object.hasOwn(node, key)) return undefined;
    node = (node as JsonObject)[key];
  }
  return node;
}
