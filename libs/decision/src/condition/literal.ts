import type { ASTNode } from '@marcbachmann/cel-js';
import { readDouble } from './inexact';
import { parseCondition } from './syntax';

const NOT_ASCII = /\P{ASCII}+/gu;

/** The value of a literal. The parser rounds a long decimal, and reads `b'é'` as Latin-1 where CEL means UTF-8. */
export function literalValue(node: ASTNode): unknown {
  const written = node.input.slice(node.start, node.end);
  if (typeof node.args === 'number') return readDouble(written) ?? node.args;
  if (!(node.args instanceof Uint8Array)) return node.args;
  const escaped = written.replace(NOT_ASCII, (text) => Buffer.from(text).toString('hex').replace(/../g, '\\x$&'));
  return parseCondition(escaped).ast.args;
}
