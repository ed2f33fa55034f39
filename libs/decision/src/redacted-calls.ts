import { REDACTED, type Origin, type Rule } from '@toolgate/contracts';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import type { Role } from './condition/compile-condition';
import type { ValuePath } from './condition/names-in-condition';
import type { Facts, RuleTarget } from './facts';
import { MAX_PATH_LENGTH } from './origins/call-origins';
import { keyOf, scalarsOf, type Scalar } from './origins/scalars';
import { coversLabel, coversTool } from './patterns';
import { programOf } from './rule-program';

/** A call as the log has it, with parts masked. */
export interface RedactedCall {
  readonly target: Pick<RuleTarget, 'label' | 'tool'>;
  readonly facts: Pick<Facts, 'args' | 'run'>;
}

const isMasked = (value: Json | undefined): boolean => typeof value === 'string' && value.includes(REDACTED);

/** Whether the rule covers the call. Undefined if that depends on a part of a resource's URI that is masked. */
export function coversRedacted({ tools }: Rule, { target: { label, tool } }: RedactedCall): boolean | undefined {
  if (coversTool(tools, label, tool.name)) return true;
  const mayCover = (entry: string): boolean => /\/(resource:|\*)/.test(entry) && coversLabel([entry], label);
  return isMasked(tool.name) && tools.some(mayCover) ? undefined : false;
}

/** Whether these expressions of the rule name a value that is masked, or one that holds such a value. */
export function readsRedacted(rule: Rule, roles: readonly Role[], { target, facts }: RedactedCall): boolean {
  const { called, earlier = [] } = facts.run;
  const variables = {
    args: facts.args,
    tool: { name: target.tool.name },
    run: { called: [...earlier.map(({ tool }) => tool), ...called] },
  };
  // `'x' in run.called` has the path of a member, and reads the whole list.
  const reads = (path: ValuePath): boolean => meetsMask(variables, path[0] === 'run' ? path.slice(0, 2) : path);
  return roles.some((role) => programOf(rule)[role]?.paths.some(reads));
}

function meetsMask(value: Json | undefined, [step = null, ...rest]: ValuePath): boolean {
  if (Array.isArray(value)) return value.some((item) => meetsMask(item, rest));
  if (!isJsonObject(value)) return isMasked(value);
  return Object.entries(value).some(
    ([key, member]) => isMasked(key) || ((step === null || step === key) && meetsMask(member, rest)),
  );
}

/** The strings and numbers that are not masked, with their paths. A redacted call's `origins` follow these. */
export function legibleScalars(masked: JsonObject): [path: string, value: Scalar][] {
  return [...scalarsOf(masked)].filter(([, value]) => !isMasked(value));
}

/** The `origins` of the real arguments, for the masked ones. */
export function originsAfterRedaction(origins: readonly Origin[], real: JsonObject, masked: JsonObject): Origin[] {
  const values = scalarsOf(real);
  const byValue = new Map(origins.map((origin) => [keyOf((values.next().value as [string, Scalar])[1]), origin]));
  const kept: Origin[] = [];
  for (const [path, value] of legibleScalars(masked).slice(0, origins.length)) {
    const origin = byValue.get(keyOf(value));
    if (!origin) break;
    kept.push({ ...origin, path: path.slice(0, MAX_PATH_LENGTH) });
  }
  return kept;
}
