import { EvaluationError } from '@marcbachmann/cel-js';
import { isJsonObject } from '@toolgate/exact-json';

/** For all the rules of one call. Steps are counted, not timed, so every replica and a replay decide alike. */
const MAX_STEPS = 1_000_000;
export const CHARACTERS_PER_STEP = 32;

/** A condition that has no answer. The message never quotes a value. */
export class ConditionFailure extends Error {}

/** The variables of one call, and what is left of its budget. */
export class Evaluation {
  /** The values that macros have bound, by depth. */
  readonly locals: unknown[] = [];
  private readonly converted = new Map<string, unknown>();
  private steps = 0;

  constructor(private readonly variables: Readonly<Record<string, unknown>>) {}

  get exhausted(): boolean {
    return this.steps > MAX_STEPS;
  }

  spend(steps: number): void {
    this.steps += steps;
    if (this.exhausted) throw new ConditionFailure('the arguments are too large for it');
  }

  variable(name: string): unknown {
    if (!this.converted.has(name)) this.converted.set(name, withMaps(this.variables[name]));
    return this.converted.get(name);
  }
}

/** In a `Map`, `constructor` and `__proto__` are keys like any other. */
function withMaps(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withMaps);
  if (!isJsonObject(value)) return value;
  const map = new Map<string, unknown>();
  for (const key of Object.keys(value)) if (value[key] !== undefined) map.set(key, withMaps(value[key]));
  return map;
}

export function describeFailure(error: unknown): string {
  if (error instanceof ConditionFailure) return error.message;
  if (!(error instanceof EvaluationError)) return 'it is not valid';
  return error.code.endsWith('_overload') ? 'a value has the wrong type' : error.code.replaceAll('_', ' ');
}
