import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { isAlias, isMap, isScalar, isSeq, visit, type Document, type Node, type Scalar, type YAMLMap } from 'yaml';

export interface Place {
  offset: number | undefined;
  typed?: string;
}

export type Refuse = (message: string, offset?: number, field?: string) => Error;

const MAX_DEPTH = 64;

/** The most characters that a value may have with its aliases expanded. Each item adds its field name and ITEM_SIZE. */
const MAX_SIZE = 32_000_000;
const ITEM_SIZE = 64;

/**
 * The document's value, noting in `places` where each field is. It refuses what is valid YAML but seldom what was
 * meant, since a dropped `!` inverts a rule and a blank allowlist allows everything.
 */
export function toValue(document: Document, places: Map<string, Place>, refuse: Refuse): Json {
  const { contents } = document;
  if (contents === null || isBlank(contents)) throw refuse('is empty');
  const targets = aliasTargets(document);
  let size = 0;

  function read(node: Node | null, field: string, depth: number, offset = node?.range?.[0]): Json {
    size += ITEM_SIZE + field.length + (isScalar(node) ? String(node.value).length : 0);
    if (size > MAX_SIZE) throw refuse('is too large once its aliases (*name) are expanded');
    if (depth > MAX_DEPTH) throw refuse('is nested too deeply, or an alias (*name) holds itself', offset);
    const problem = problemOf(node, targets);
    if (problem) throw refuse(problem, offset, field);

    places.set(field, { offset, typed: isScalar(node) ? node.source : undefined });
    if (isAlias(node)) return read(targets.get(node) ?? null, field, depth + 1, offset);
    if (isSeq(node)) return node.items.map((item, index) => read(item as Node, `${field}[${index}]`, depth + 1));
    return isMap(node) ? readMap(node, field, depth + 1) : ((node as Scalar).value as Json);
  }

  function readMap({ items }: YAMLMap, at: string, depth: number): JsonObject {
    const own: JsonObject = {};
    let merged: JsonObject = {};
    for (const { key, value } of items as { key: Scalar; value: Node | null }[]) {
      const name = String(key.value);
      const [field, offset] = [at ? `${at}.${name}` : name, key.range?.[0]];
      if (name === '__proto__') throw refuse('is a reserved name', offset, field);
      if (Object.hasOwn(own, name)) throw refuse('is given twice', offset, field);
      if (name !== '<<') own[name] = read(value, field, depth, offset);
      else {
        for (const shared of isSeq(value) ? (value.items as Node[]) : [value]) {
          const fields = read(shared, field, depth, offset);
          if (!isJsonObject(fields)) throw refuse('can merge only named fields', offset, field);
          merged = { ...fields, ...merged };
        }
      }
    }
    return { ...merged, ...own };
  }

  return read(contents, '', 0);
}

function problemOf(node: Node | null, targets: Map<Node, Node | undefined>): string | null {
  if (node?.tag && !node.tag.startsWith('tag:')) return 'starts with !, which is YAML syntax; put the value in quotes';
  if (node === null || isBlank(node)) return 'has no value; give one, write null, [] or {}, or leave the field out';
  if (isAlias(node) && !targets.get(node)) return 'starts with *, which is YAML syntax; put the value in quotes';
  const isCurly = isScalar(node) && node.type === 'PLAIN' && /^[“„‘].*[”“’]$/.test(node.source ?? '');
  return isCurly ? 'is between curly quotes; use straight ones' : null;
}

function isBlank(node: Node): boolean {
  return isScalar(node) && node.type === 'PLAIN' && node.source === '';
}

/** An alias stands for the last node before it that has its anchor. */
function aliasTargets(document: Document): Map<Node, Node | undefined> {
  const anchors = new Map<string, Node>();
  const targets = new Map<Node, Node | undefined>();
  visit(document, {
    Node(_, node) {
      if (isAlias(node)) targets.set(node, anchors.get(node.source));
      else if (node.anchor) anchors.set(node.anchor, node);
    },
  });
  return targets;
}
