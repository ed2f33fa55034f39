import { parseJson, type Json } from '@toolgate/exact-json';
import { parseTree, type Node, type ParseError } from 'jsonc-parser';

/** The most levels that an answer puts around a call's arguments: a page, its list and the record. */
const ENVELOPE_DEPTH = 3;

/** Arguments may be as deep as `parseJson` allows, so the levels around them are taken apart first. */
export function parseAnswer(text: string): Json {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors);
  if (!root || errors.length > 0) throw new SyntaxError('The answer is not JSON.');

  function valueOf({ type, children = [], offset, length }: Node, depth: number): Json {
    if (depth < ENVELOPE_DEPTH && type === 'array') return children.map((item) => valueOf(item, depth + 1));
    if (depth >= ENVELOPE_DEPTH || type !== 'object') return parseJson(text.slice(offset, offset + length));
    const members = children.map((property) => property.children as [Node, Node]);
    return Object.fromEntries(members.map(([key, value]) => [key.value as string, valueOf(value, depth + 1)]));
  }
  return valueOf(root, 0);
}
