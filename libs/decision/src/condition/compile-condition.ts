import { ParseError, TypeError as CheckError } from '@marcbachmann/cel-js';
import { LRUCache } from 'lru-cache';
import { patternSize } from '../pattern-size';
import { compileNode } from './compile-node';
import type { Step } from './macros';
import { namesInTree, pathsInTree, type ValuePath } from './names-in-condition';
import { parseCondition } from './syntax';

/** In characters of conditions and units of `patternSize`. */
const CACHE_SIZE = 2_000_000;
const ENTRY_SIZE = 20;

/** The field of a rule that an expression stands in. */
export type Role = 'when' | 'sum' | 'per';

/** The types that an expression may have, beside `dyn`. */
const RESULTS: Record<Role, { readonly types: RegExp; readonly demand: string }> = {
  when: { types: /^bool$/, demand: 'The condition must give true or false' },
  sum: { types: /^(u?int|double)$/, demand: 'The amount must be a number' },
  per: { types: /^(string|u?int|double|bool|list|map)\b/, demand: 'It must give a string, a number or a list' },
};

export interface Expression {
  /** Throws when the expression has no value. */
  readonly evaluate: Step;
  readonly reads: ReadonlySet<string>;
  readonly argumentPaths: readonly ValuePath[];
  /** Of every value that it selects, each beginning with a variable. */
  readonly paths: readonly ValuePath[];
}

interface Compiled extends Expression {
  readonly size: number;
}

export interface RuleProblem {
  readonly message: string;
  /** Characters from the start of the condition, counting from 0. */
  readonly position: number;
}

/** Every edit to a tenant gives gateways new rule objects, so expressions are kept by their role and text. */
const compiled = new LRUCache<string, Compiled, [string, Role]>({
  maxSize: CACHE_SIZE,
  sizeCalculation: ({ size }) => size,
  memoMethod: (_key, _stale, { context }) => compile(...context),
});

export function compileExpression(text: string, role: Role): Expression {
  return compiled.memo(`${role} ${text}`, { context: [text, role] });
}

function compile(text: string, role: Role): Compiled {
  const parsed = parseCondition(text);
  const { type, error } = parsed.check();
  if (error) throw error;
  const { types, demand } = RESULTS[role];
  if (type !== 'dyn' && !types.test(String(type))) throw new ParseError(`${demand}, not ${type}`);
  const reads = new Set<string>();
  const patterns: string[] = [];
  const evaluate = compileNode(parsed.ast, { locals: [], reads, patterns, decimal: role === 'sum' });
  const size = patterns.reduce((sum, pattern) => sum + patternSize(pattern), ENTRY_SIZE + text.length);
  return { evaluate, reads, argumentPaths: namesInTree(parsed.ast).args, paths: pathsInTree(parsed.ast), size };
}

/** Why one of a rule's expressions cannot be saved, if it cannot. */
export function checkRule(text: string, role: Role = 'when'): RuleProblem | null {
  try {
    compileExpression(text, role);
    return null;
  } catch (error) {
    if (error instanceof ParseError || error instanceof CheckError) {
      return { message: error.summary, position: error.range?.start ?? 0 };
    }
    return { message: (error as Error).message, position: 0 };
  }
}
