import { ParseError, TypeError as CheckError } from '@marcbachmann/cel-js';
import { compileNode } from './compile-node';
import { checker } from './environment';
import type { Evaluation } from './evaluation';
import { asBoolean } from './macros';

const MAX_LENGTH = 10_000;

export interface Condition {
  /** Throws when the condition has no answer. */
  readonly holds: (evaluation: Evaluation) => boolean;
  readonly readsRun: boolean;
}

export interface RuleProblem {
  readonly message: string;
  /** Characters from the start of the condition, counting from 0. */
  readonly position: number;
}

export function compileCondition(when: string): Condition {
  if (when.length > MAX_LENGTH) throw new ParseError(`The condition is longer than ${MAX_LENGTH} characters`);
  const parsed = checker.parse(when);
  const { type, error } = parsed.check();
  if (error) throw error;
  if (type !== 'bool' && type !== 'dyn') throw new ParseError(`The condition must give true or false, not ${type}`);
  const reads = new Set<string>();
  const step = compileNode(parsed.ast, { locals: [], reads });
  return { holds: (evaluation) => asBoolean(step(evaluation)), readsRun: reads.has('run') };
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
