import { ConditionFailure } from './condition-failure';
import { DECIMAL_STEPS } from './decimal-arithmetic';
import { CHARACTERS_PER_STEP, type Evaluation } from './evaluation';
import { STANDARD } from './standard';
import { typeOf } from './values';

const CALL_STEPS = 4;
/** A time zone costs a locale conversion. */
const CALENDAR_STEPS = 1000;
/** Their work can be the product of their operands' sizes. */
const SEARCHES = new Set(['contains', 'indexOf', 'lastIndexOf', 'split', 'join', 'replace']);
/** They take a string apart. */
const SPLITS = new Set(['split', 'replace', 'reverse']);

export type StandardCall = (operands: unknown[], evaluation: Evaluation) => unknown;

/** One of CEL's operators or functions, paid for before it runs. */
export function standardCall(name: string, arity: number): StandardCall {
  const overloads = STANDARD.get(name) ?? {};
  const steps = name.startsWith('get') && arity === 2 ? CALENDAR_STEPS : CALL_STEPS;

  return (operands, evaluation) => {
    const [first, second] = operands;
    evaluation.spend(steps);
    if (name !== 'size' || typeof first === 'string') payFor(operands, evaluation);
    if (SEARCHES.has(name)) evaluation.spend((lengthOf(first) * lengthOf(second)) / CHARACTERS_PER_STEP ** 2);
    if (SPLITS.has(name)) evaluation.spend(lengthOf(first) / CALL_STEPS);
    if (name === 'math.sum') evaluation.spend(lengthOf(first) * DECIMAL_STEPS);
    if (name === 'replace') evaluation.spend(mostInserted(operands) / CHARACTERS_PER_STEP);

    const run = overloads.any ?? overloads[operands.map(typeOf).join(' ')];
    if (!run) throw new ConditionFailure('a value has the wrong type');
    const result = run(...(operands as never[]));
    // Every comparison with NaN is false, so it would pass any limit.
    if (Number.isNaN(result)) throw new ConditionFailure('a value is not a number');
    return result;
  };
}

/** The most characters that `replace` can add. */
function mostInserted([text, sought, replacement]: unknown[]): number {
  return (lengthOf(text) / Math.max(lengthOf(sought), 1) + 1) * lengthOf(replacement);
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
