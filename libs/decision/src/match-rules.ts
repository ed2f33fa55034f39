import { remember, type Rule, type RunFacts } from '@toolgate/contracts';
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
}

const ALLOW: Verdict = { effect: 'allow', reason: null, rule: null, message: null };
const PRECEDENCE = ['deny', 'approve'] as const;

const conditionOf = remember((rule: Rule): Condition => {
  try {
    return compileCondition(rule.when ?? 'true');
  } catch (error) {
    const holds = (): never => {
      throw error;
    };
    return { holds, readsRun: false };
  }
});

/** The first deny that matches, or else the first approve. A rule that fails to evaluate counts as matched. */
export function matchRules(rules: readonly Rule[], { label, tool, key }: RuleTarget, facts: Facts): Verdict {
  let evaluation: Evaluation | undefined;
  for (const effect of PRECEDENCE) {
    for (const rule of rules) {
      if (rule.effect !== effect || !coversTool(rule.tools, label, tool.name)) continue;
      evaluation ??= new Evaluation({
        tool: { source: label, name: tool.name, annotations: tool.annotations },
        key: { name: key },
        ...facts,
      });
      let note = '';
      try {
        if (!conditionOf(rule).holds(evaluation)) continue;
      } catch (error) {
        note = ` (The rule applies because its condition could not be evaluated: ${describeFailure(error)}.)`;
      }
      const message = ruleMessage(rule) + note;
      return { effect: effect === 'deny' ? 'deny' : 'hold', reason: 'rule', rule: rule.name, message };
    }
  }
  return ALLOW;
}

/** Whether any condition reads `run`, which must then be kept from one turn of a conversation to the next. */
export const readsRun = remember((rules: readonly Rule[]) => rules.some((rule) => conditionOf(rule).readsRun));

export function ruleMessage({ name, effect, message }: Rule): string {
  return message ?? `The rule '${name}' ${effect === 'deny' ? 'denies this call' : 'requires an approval'}.`;
}
