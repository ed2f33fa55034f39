import { library } from './environment';
import { CHARACTERS_PER_STEP, ConditionFailure, type Evaluation } from './evaluation';

const CALL_STEPS = 4;
/** A time zone costs the library a locale conversion. */
const CALENDAR_STEPS = 1000;
const MAX_TIME_LENGTH = 64;
/** Their work can be the product of their operands' sizes. */
const SEARCHES = new Set(['contains', 'indexOf', 'lastIndexOf', 'split', 'join']);

export type LibraryCall = (operands: unknown[], evaluation: Evaluation) => unknown;

/** One of the library's operators or functions, paid for before it runs. `shape` spells the call over operand names. */
export function libraryCall(name: string, arity: number, shape: (operands: string[]) => string): LibraryCall {
  const names = Array.from({ length: arity }, (_, index) => `v${index}`);
  const run = library.parse(shape(names));
  const steps = name.startsWith('get') && arity === 2 ? CALENDAR_STEPS : CALL_STEPS;

  return (operands, evaluation) => {
    const [first, second] = operands;
    evaluation.spend(steps);
    if (name !== 'size' || typeof first === 'string') payFor(operands, evaluation);
    if (SEARCHES.has(name)) evaluation.spend((lengthOf(first) * lengthOf(second)) / CHARACTERS_PER_STEP ** 2);
    if (name === 'split') evaluation.spend(lengthOf(first) / CALL_STEPS);
    if (name === 'duration' && lengthOf(first) > MAX_TIME_LENGTH) throw new ConditionFailure('a duration is too long');

    const context: Record<string, unknown> = {};
    names.forEach((operand, index) => (context[operand] = operands[index]));
    const result: unknown = run(context);
    // Every comparison with NaN is false, so it would pass any limit.
    if (Number.isNaN(result)) throw new ConditionFailure('a value is not a number');
    return result;
  };
}

function lengthOf(value: unknown): number {
  return typeof value === 'string' || Array.isArray(value) || value instanceof Uint8Array ? value.length : 0;
}

function payFor(values: unknown[], evaluation: Evaluation): void {
  for (const value of values) {
    if (Array.isArray(value)) payFor(value, evaluation);
    evaluation.spend(1 + lengthOf(value) / CHARACTERS_PER_STEP);
  }
}
