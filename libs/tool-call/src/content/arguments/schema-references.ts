import { unescape } from 'node:querystring';
import { memoize } from '@toolgate/contracts';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';

interface Index {
  /** The nearest schema with an `$id` around each schema that has a reference, itself included. */
  readonly resourceOf: Map<JsonObject, JsonObject>;
  /** Schemas by `#anchor`, and by the last segment of their `$id`. */
  readonly named: Map<string, JsonObject>;
}

const REFERENCES = ['$ref', '$dynamicRef', '$recursiveRef'];

const lastSegment = (uri: string): string => uri.replace(/#$/, '').split('/').at(-1) ?? '';

const indexOf = memoize((root: JsonObject): Index => {
  const index: Index = { resourceOf: new Map(), named: new Map() };
  const visit = (node: Json | undefined, outer: JsonObject): void => {
    if (Array.isArray(node)) return node.forEach((item) => visit(item, outer));
    if (!isJsonObject(node)) return;
    const { $id, $anchor, $dynamicAnchor } = node;
    const resource = typeof $id === 'string' && !$id.startsWith('#') ? node : outer;
    if (typeof $id === 'string') index.named.set(lastSegment($id), node);
    for (const anchor of [$anchor, $dynamicAnchor]) if (typeof anchor === 'string') index.named.set(`#${anchor}`, node);
    if (REFERENCES.some((keyword) => keyword in node)) index.resourceOf.set(node, resource);
    for (const member of Object.values(node)) visit(member, resource);
  };
  visit(root, root);
  return index;
});

/** What a part of `root` refers to. Unlike Ajv, this does what it can with a schema that has mistakes in it. */
export function referencedBy(node: JsonObject, root: JsonObject): (Json | undefined)[] {
  return REFERENCES.flatMap((keyword) => {
    const reference = node[keyword];
    return typeof reference === 'string' ? [resolve(reference, node, indexOf(root))] : [];
  });
}

function resolve(reference: string, from: JsonObject, { resourceOf, named }: Index): Json | undefined {
  const [uri = '', fragment = ''] = reference.split('#');
  if (fragment !== '' && !fragment.startsWith('/')) return named.get(`#${fragment}`);
  let node: Json | undefined = uri === '' ? resourceOf.get(from) : named.get(lastSegment(uri));
  for (const step of fragment.split('/').slice(1)) {
    const key = unescape(step).replaceAll('~1', '/').replaceAll('~0', '~');
    node = Array.isArray(node) ? node[Number(key)] : isJsonObject(node) ? node[key] : undefined;
  }
  return node;
}
