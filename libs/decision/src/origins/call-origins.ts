import { hash } from 'node:crypto';
import { isTrustedOrigin, type CallEvent, type Origin, type Passage } from '@toolgate/contracts';
import type { Json, JsonObject } from '@toolgate/exact-json';
import { ConditionFailure } from '../condition/condition-failure';
import { findOrigin, type Found } from './find-origin';
import { keyOf, scalarsOf, trustOf, type Scalar } from './scalars';
import type { Spend } from './whole-value';

/** The characters that may be read for the rules of one call, and then for its record. */
const RULES_BUDGET = 200_000_000;
const RECORD_BUDGET = 20_000_000;

const MAX_ORIGINS = 100;
const MAX_OTHER_VALUES = 1000;
export const MAX_PATH_LENGTH = 200;

export type OriginRecord = Pick<CallEvent, 'origins' | 'trusted_values'>;

/** Where the values of one call came from. Work is counted and not timed, so every replica decides alike. */
export class CallOrigins {
  private readonly found = new Map<string, Found>();
  private readonly forRules = budgetOf(RULES_BUDGET);

  /** `passages` gives the conversation up to the call, oldest first, or undefined if that is not known. */
  constructor(private readonly passages: () => readonly Passage[] | undefined) {}

  /** Answers `trusted(value)`. */
  readonly trusted = (value: Json): boolean | undefined => {
    const passages = this.passages();
    return passages && trustOf(value, (scalar) => isTrustedOrigin(this.find(scalar, passages, this.forRules)));
  };

  /** For the approver and for replay. Call it after the rules have been applied. */
  record(args: JsonObject): OriginRecord {
    const passages = this.passages();
    if (!passages) return {};
    const others = new Map(this.found);
    const origins: Origin[] = [];
    const spend = budgetOf(RECORD_BUDGET);
    try {
      for (const [path, value] of scalarsOf(args)) {
        origins.push({ path: path.slice(0, MAX_PATH_LENGTH), ...this.find(value, passages, spend) });
        others.delete(keyOf(value));
        if (origins.length === MAX_ORIGINS) break;
      }
    } catch (error) {
      if (!(error instanceof ConditionFailure)) throw error;
    }
    if (others.size === 0) return { origins };
    const answers = [...others]
      .slice(0, MAX_OTHER_VALUES)
      .map(([key, at]) => [digestOf(key), isTrustedOrigin(at)] as const);
    return { origins, trusted_values: Object.fromEntries(answers) };
  }

  private find(value: Scalar, passages: readonly Passage[], spend: Spend): Found {
    const key = keyOf(value);
    const found = this.found.get(key) ?? findOrigin(value, passages, spend);
    this.found.set(key, found);
    return found;
  }
}

function budgetOf(left: number): Spend {
  return (characters) => {
    left -= characters;
    if (left < 0) throw new ConditionFailure('there are too many values to look for in the conversation');
  };
}

/** Answers `trusted(value)` for a logged call. `onUnknown` is told of a value that the record says nothing about. */
export function recordedTrust(
  args: JsonObject,
  { origins = [], trusted_values: others = {} }: OriginRecord,
  onUnknown?: () => void,
): CallOrigins['trusted'] {
  let answers: Map<string, boolean> | undefined;
  const ofScalar = (value: Scalar): boolean | undefined => {
    answers ??= answersOf(args, origins);
    const answer = answers.get(keyOf(value)) ?? others[digestOf(keyOf(value))];
    if (answer === undefined) onUnknown?.();
    return answer;
  };
  return (value) => trustOf(value, ofScalar);
}

/** `origins` follow the order of the arguments' scalars, and may end before those do. */
function answersOf(args: JsonObject, origins: readonly Origin[]): Map<string, boolean> {
  const answers = new Map<string, boolean>();
  const scalars = scalarsOf(args);
  for (const origin of origins) {
    const next = scalars.next();
    if (!next.done) answers.set(keyOf(next.value[1]), isTrustedOrigin(origin));
  }
  return answers;
}

function digestOf(key: string): string {
  return hash('sha256', key, 'base64url').slice(0, 22);
}
