import type { Charge, HoldingRule, LimitTotal, Rule } from '@toolgate/contracts';
import { describeFailure, type Evaluation } from './condition/evaluation';
import { asBoolean } from './condition/macros';
import { evaluationOf, type Facts, type RuleTarget } from './facts';
import { chargeOf, hasLimit, totalOf, type LimitRule } from './limit';
import { coversTool } from './patterns';
import { programOf } from './rule-program';

export interface Verdict {
  readonly effect: 'allow' | 'deny' | 'hold';
  /** A stable code. Null, like `rule` and `message`, when the call is allowed. */
  readonly reason: string | null;
  readonly rule: string | null;
  readonly message: string | null;
  /** Of a held call, every rule that holds it, beginning with `rule`. */
  readonly holding: HoldingRule[];
  /** The names of the rules in monitor mode that apply. */
  readonly monitored: string[];
  /** What the call adds to each limit if it is sent. */
  readonly charges: Charge[];
  /** Where each of those limits stands, in the order of `charges`. */
  readonly totals: LimitTotal[];
}

/** What one rule makes of a call that it covers. */
interface Finding {
  readonly applies: boolean;
  /** Why the rule applies, if that is because it could not be evaluated. */
  readonly failure?: string;
  readonly charge?: Charge;
  readonly total?: LimitTotal;
}

/** The first deny that applies, or else every approve that does. A rule that fails to evaluate applies. */
export function matchRules(rules: readonly Rule[], target: RuleTarget, facts: Facts): Verdict {
  const covering = rules.filter((rule) => coversTool(rule.tools, target.label, target.tool.name));
  const charges: Charge[] = [];
  const totals: LimitTotal[] = [];
  // Monitored rules have a budget of their own, so that they cannot make an enforced rule fail.
  const evaluations: Partial<Record<'enforce' | 'monitor', Evaluation>> = {};

  function* applying(kind: Rule['effect'] | 'monitor'): Generator<HoldingRule, undefined> {
    for (const rule of covering) {
      if ((rule.mode === 'monitor' ? rule.mode : rule.effect) !== kind) continue;
      const evaluation = (evaluations[rule.mode ?? 'enforce'] ??= evaluationOf(rules, target, facts));
      const { applies, failure, charge, total } = judge(rule, evaluation, facts.used);
      if (charge && total) {
        charges.push(charge);
        totals.push(total);
      }
      if (!applies) continue;
      const note = failure ? ` (The rule applies because ${failure}.)` : '';
      yield {
        name: rule.name,
        message: ruleMessage(rule) + note,
        ...(rule.approvers && { approvers: rule.approvers }),
      };
    }
  }

  const [denying] = applying('deny');
  const holding = denying ? [] : [...applying('approve')];
  const monitored = [...applying('monitor')].map(({ name }) => name);
  const first = denying ?? holding[0];
  const effect = denying ? 'deny' : first ? 'hold' : 'allow';
  const [reason, rule, message] = first ? ['rule', first.name, first.message] : [null, null, null];
  return { effect, reason, rule, message, holding, monitored, charges, totals };
}

/** What a call adds to a rule's limit: null if the rule does not count it, and undefined if that cannot be told. */
export function chargeUnder(rule: LimitRule, target: RuleTarget, facts: Facts): Charge | null | undefined {
  if (!coversTool(rule.tools, target.label, target.tool.name)) return null;
  const { charge, failure } = judge(rule, evaluationOf([rule], target, facts));
  return charge ?? (failure ? undefined : null);
}

/** A call whose condition fails is still charged, since an approver may let it through. */
function judge(rule: Rule, evaluation: Evaluation, used?: Facts['used']): Finding {
  const { when } = programOf(rule);
  let failure: string | undefined;
  try {
    if (when && !asBoolean(when.evaluate(evaluation))) return { applies: false };
  } catch (error) {
    failure = `its condition could not be evaluated: ${describeFailure(error)}`;
  }
  if (!hasLimit(rule)) return { applies: true, failure };

  let charge: Charge;
  try {
    charge = chargeOf(rule, evaluation);
  } catch (error) {
    return { applies: true, failure: failure ?? `its limit could not be evaluated: ${describeFailure(error)}` };
  }
  const total = totalOf(rule, charge, used?.(charge) ?? '0');
  return { applies: total.exceeded || failure !== undefined, failure, charge, total };
}

export function ruleMessage({ name, effect, message, limit }: Rule): string {
  if (message !== null) return message;
  if (limit) return `This call would exceed the limit of the rule '${name}'.`;
  return `The rule '${name}' ${effect === 'deny' ? 'denies this call' : 'requires an approval'}.`;
}
