import { ParseError, TypeError as CheckError } from '@marcbachmann/cel-js';
import { LRUCache } from 'lru-cache';
import { patternSize } from '../pattern-size';
import { compileNode } from './compile-node';
import type { Evaluation } from './evaluation';
import { asBoolean } from './macros';
import { namesInTree, type ValuePath } from './names-in-condition';
import { parseCondition } from './syntax';

/** In characters of conditions and units of `patternSize`. */
const CACHE_SIZE = 2_000_000;
const ENTRY_SIZE = 20;

export interface Condition {
  /** Throws when the condition has no answer. */
  readonly holds: (evaluation: Evaluation) => boolean;
  readonly readsRun: boolean;
}

interface Compiled extends Condition {
  readonly argumentPaths: readonly ValuePath[];
  readonly size: number;
}

export interface RuleProblem {
  readonly message: string;
  /** Characters from the start of the condition, counting from 0. */
  readonly position: number;
}

/** Every edit to a tenant gives gateways new rule objects, so conditions are kept by their text. */
const compiled = new LRUCache<string, Compiled>({
  maxSize: CACHE_SIZE,
  sizeCalculation: ({ size }) => size,
  memoMethod: (when) => compile(when),
});

export function compileCondition(when: string): Compiled {
  return compiled.memo(when);
}

function compile(when: string): Compiled {
  const parsed = parseCondition(when);
  const { type, error } = parsed.check();
  if (error) throw error;
  if (type !== 'bool' && type !== 'dyn') throw new ParseError(`The condition must give true or false, not ${type}`);
  const reads = new Set<string>();
  const patterns: string[] = [];
  const step = compileNode(parsed.ast, { locals: [], reads, patterns });
  const size = patterns.reduce((sum, pattern) => sum + patternSize(pattern), ENTRY_SIZE + when.length);
  return {
    holds: (evaluation) => asBoolean(step(evaluation)),
    readsRun: reads.has('run'),
    argumentPaths: namesInTree(parsed.ast).args,
    size,
  };
}

/** Why a rule's `when` cannot be saved, if it cannot. */
export function checkRule(when: string): RuleProblem | null {
  try {
    compileCondition(when);
    return null;
  } catch (error) {
    if (error instanceof ParseError || error instanceof CheckError) {
      return { message: error.summary, position: error.range?.start ?? 0 };
    }
    return { message: (error as Error).message, position: 0 };
  }
}
