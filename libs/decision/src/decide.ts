import type { Snapshot } from '@toolgate/contracts';
import type { Facts } from './facts';
import { matchRules, type Verdict } from './match-rules';
import { visibility, type Subject } from './visibility';

/** Whether a call may go ahead. It starts from the check that listing uses, so a hidden tool is never callable. */
export function decide(snapshot: Pick<Snapshot, 'rules'>, subject: Subject, facts: Facts): Verdict {
  const shown = visibility(snapshot, subject);
  if (!shown.visible) {
    const { reason, rule, message } = shown;
    return { effect: 'deny', reason, rule, message, holding: [], monitored: [], charges: [], totals: [] };
  }
  const label = subject.source?.label ?? subject.label;
  return matchRules(snapshot.rules, { label, tool: subject.tool, key: subject.key.name }, facts);
}
