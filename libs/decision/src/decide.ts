import type { Snapshot } from '@toolgate/contracts';
import { matchRules, type Facts, type Verdict } from './match-rules';
import { visibility, type Subject } from './visibility';

/** Whether a call may go ahead. It starts from the check that listing uses, so a hidden tool is never callable. */
export function decide(snapshot: Pick<Snapshot, 'rules'>, subject: Subject, facts: Facts): Verdict {
  const shown = visibility(snapshot, subject);
  if (!shown.visible) return { effect: 'deny', reason: shown.reason, rule: shown.rule, message: shown.message };
  const label = subject.source?.label ?? subject.label;
  return matchRules(snapshot.rules, { label, tool: subject.tool, key: subject.key.name }, facts);
}
