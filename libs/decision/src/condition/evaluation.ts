import type { Json } from '@toolgate/exact-json';
import { ConditionFailure } from './condition-failure';
import { fromJson } from './values';

/**
 * The budget for all the rules of one call. Steps are counted, not timed, so every replica and a replay decide alike.
 */
const MAX_STEPS = 1_000_000;
export const CHARACTERS_PER_STEP = 32;

/** The variables of one call, and what is left of its budget. */
export class Evaluation {
  /** The values that macros have bound, by depth. */
  readonly locals: unknown[] = [];
  private readonly converted = new Map<string, unknown>();
  private steps = 0;

  constructor(
    private readonly variables: Readonly<Record<string, unknown>>,
    readonly trusted?: (value: Json) => boolean | undefined,
  ) {}

  get exhausted(): boolean {
    return this.steps > MAX_STEPS;
  }

  spend(steps: number): void {
    this.steps += steps;
    if (this.exhausted) throw new ConditionFailure('the arguments are too large for it');
  }

  variable(name: string): unknown {
    if (!(name in this.variables)) throw new ConditionFailure(`${name} is not known`);
    if (!this.converted.has(name)) this.converted.set(name, fromJson(this.variables[name]));
    return this.converted.get(name);
  }
}

export function describeFailure(error: unknown): string {
  return error instanceof ConditionFailure ? error.message : 'it is not valid';
}
