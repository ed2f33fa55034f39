import { ParseError, type ASTNode, type ParseResult } from '@marcbachmann/cel-js';
import { checker } from './environment';

const MAX_LENGTH = 10_000;

export function parseCondition(when: string): ParseResult {
  if (when.length > MAX_LENGTH) throw new ParseError(`The condition is longer than ${MAX_LENGTH} characters`);
  return checker.parse(when);
}

/** A method's receiver comes first. */
export function childrenOf(node: ASTNode): ASTNode[] {
  if (node.op === 'value') return [];
  const parts = [node.args as unknown].flat(2) as (ASTNode | string)[];
  return parts.filter((part) => typeof part !== 'string');
}

/** The value of a string literal. Null for any other node. */
export function textOf(node: ASTNode): string | null {
  return node.op === 'value' && typeof node.args === 'string' ? node.args : null;
}
