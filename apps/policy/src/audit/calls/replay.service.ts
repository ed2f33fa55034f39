import { Injectable } from '@nestjs/common';
import type { Period, ReplayResult, Rule } from '@toolgate/contracts';
import { coversRedacted, matchRules, readsRedacted } from '@toolgate/decision';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { Database } from '../../platform/database/database';
import { PastTotals } from '../limits/past-totals';
import { CallsService } from './calls.service';
import { factsOfCall } from './facts-of-call';
import type { Position } from './find-calls';
import type { FoldedCall } from './fold-call';

const PAGE_CALLS = 200;
const MAX_EXAMPLES = 20;

type Example = ReplayResult['examples'][number] & { call: FoldedCall };

export type Replay = Omit<ReplayResult, 'examples'> & { examples: Example[] };

/** Tries draft rules on past calls, with the function that decides live ones. It holds one page of them at a time. */
@Injectable()
export class ReplayService {
  constructor(
    private readonly calls: CallsService,
    private readonly database: Database,
  ) {}

  /** Stops early once `abandoned` says so. */
  async replay(tenant: string, rules: readonly Rule[], period: Period, abandoned: () => boolean): Promise<Replay> {
    const result: Replay = { examined: 0, changed: 0, skipped: 0, examples: [] };
    const past = await PastTotals.read(this.database, tenant, rules, period, abandoned);
    let after: Position | undefined;
    do {
      const page = await this.calls.page(tenant, period, after, PAGE_CALLS);
      for (const call of page.calls) {
        const tried = tryRules(rules, call, past);
        result[tried ? 'examined' : 'skipped']++;
        if (tried && tried.was.effect !== tried.draft.effect && ++result.changed <= MAX_EXAMPLES) {
          result.examples.push(tried);
        }
        // A costly draft must not hold up live calls for a whole page.
        await yieldTurn();
      }
      after = page.next;
    } while (after && !abandoned());
    return result;
  }
}

function tryRules(rules: readonly Rule[], call: FoldedCall, past: PastTotals): Example | null {
  const { decision, rule } = call;
  let lacksFact = false;
  const onUnknown = (): void => void (lacksFact = true);
  const logged = factsOfCall(call, onUnknown);
  if (!logged || call.erased || (decision === 'denied' && call.reason !== 'rule')) return null;
  const needsMasked = (each: Rule): boolean => {
    const covers = coversRedacted(each, logged);
    return covers === undefined || (covers && readsRedacted(each, ['when', 'sum', 'per'], logged));
  };
  if (call.redacted && rules.some(needsMasked)) return null;

  const draft = matchRules(rules, logged.target, { ...logged.facts, used: past.usedBy(call, onUnknown) });
  if (lacksFact) return null;
  // A call held with no rule was held at the app's own request.
  const effect = decision === 'denied' ? 'deny' : decision === 'allowed' || rule === null ? 'allow' : 'hold';
  return { call, was: { effect, rule }, draft: { effect: draft.effect, rule: draft.rule } };
}
