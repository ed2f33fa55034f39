import { memoize, type HoldingRule, type Rule, type RunFacts } from '@toolgate/contracts';
import type { JsonObject } from '@toolgate/exact-json';
import { compileCondition, type Condition } from './condition/compile-condition';
import { describeFailure, Evaluation } from './condition/evaluation';
import { coversTool } from './patterns';

export interface RuleTarget {
  readonly label: string;
  readonly tool: { readonly name: string; readonly annotations: JsonObject };
  /** The key's name. */
  readonly key: string;
}

export interface Facts {
  readonly args: JsonObject;
  readonly user: string | null;
  /** Absent unless the user is verified. `groups` is null if they are not known, and reading them then fails. */
  readonly identity?: { readonly groups: readonly string[] | null; readonly claims: JsonObject };
  readonly call_source: string;
  readonly metadata: Readonly<Record<string, string>>;
  readonly run: RunFacts;
}

export interface Verdict {
  readonly effect: 'allow' | 'deny' | 'hold';
  /** A stable code. Null, like the rest, when the call is allowed. */
  readonly reason: string | null;
  readonly rule: string | null;
  readonly message: string | null;
  /** Of a held call, the other rules that hold it too, if there are any. */
  readonly further?: HoldingRule[];
}

const ALLOW: Verdict = { effect: 'allow', reason: null, rule: null, message: null };

const NOT_VERIFIED = { verified: false, groups: [], claims: {} };

const conditionOf = memoize((rule: Rule): Condition => {
  try {
    return compileCondition(rule.when ?? 'true');
  } catch (error) {
    const holds = (): never => {
      throw error;
    };
    return { holds, readsRun: false };
  }
});

/** The first deny that matches, or else every approve that does. A rule that fails to evaluate counts as matched. */
export function matchRules(rules: readonly Rule[], { label, tool, key }: RuleTarget, facts: Facts): Verdict {
  let evaluation: Evaluation | undefined;
  function* matching(effect: Rule['effect']): Generator<HoldingRule, undefined> {
    for (const rule of rules) {
      if (rule.effect !== effect || !coversTool(rule.tools, label, tool.name)) continue;
      evaluation ??= new Evaluation({
        tool: { source: label, name: tool.name, annotations: tool.annotations },
        key: { name: key },
        ...facts,
        identity: identityVariable(facts),
        run: facts.run.earlier && readsRun(rules) ? withEarlierCalls(facts.run) : facts.run,
      });
      let note = '';
      try {
        if (!conditionOf(rule).holds(evaluation)) continue;
      } catch (error) {
        note = ` (The rule applies because its condition could not be evaluated: ${describeFailure(error)}.)`;
      }
      yield { name: rule.name, message: ruleMessage(rule) + note };
    }
  }

  const [denying] = matching('deny');
  if (denying) return { effect: 'deny', reason: 'rule', rule: denying.name, message: denying.message };
  const [first, ...further] = matching('approve');
  if (!first) return ALLOW;
  const held = { effect: 'hold', reason: 'rule', rule: first.name, message: first.message } as const;
  return further.length > 0 ? { ...held, further } : held;
}

function identityVariable({ identity }: Facts): object {
  return identity ? { verified: true, groups: identity.groups ?? undefined, claims: identity.claims } : NOT_VERIFIED;
}

function withEarlierCalls({ called, earlier = [], tainted }: RunFacts): RunFacts {
  return { called: earlier.flatMap(({ tool, count }) => Array<string>(count).fill(tool)).concat(called), tainted };
}

/** Whether any condition reads `run`. A decision may then depend on the calls just before it. */
export const readsRun = memoize((rules: readonly Rule[]) => rules.some((rule) => conditionOf(rule).readsRun));

export function ruleMessage({ name, effect, message }: Rule): string {
  return message ?? `The rule '${name}' ${effect === 'deny' ? 'denies this call' : 'requires an approval'}.`;
}
