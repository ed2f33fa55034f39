import type { CallEvent, OutcomeEvent, RunScope } from '@toolgate/contracts';
import { writeSharedResult, type CallLedger, type CallResult, type CallState } from '@toolgate/tool-call';
import type { Exchange } from '../http/exchange';
import type { Services } from '../open-services';
import type { Journal } from './journal';
import type { CallEntry } from './journal-state';

/** Where a call sits in its run. A call on `/mcp` has none. */
export interface Place {
  readonly journal: Journal;
  readonly step: number;
  readonly part: string;
}

/** Records the calls of one request: through the journal if the run is stored, else straight into the audit log. */
export class RunLedger {
  private readonly writes: Promise<unknown>[] = [];

  constructor(
    private readonly services: Services,
    private readonly exchange: Exchange,
    private readonly scope: RunScope,
  ) {}

  forCall(place: Place | null, onSend?: () => void): CallLedger {
    const { scope } = this;
    const { runs } = this.services.plane;
    let spent: readonly string[] = [];
    return {
      hold: async (hold) => {
        const journal = hold.audience === 'approver' ? place?.journal : undefined;
        if (journal && !journal.stored) await journal.keep().then(() => journal.commit({}));
        return runs.hold({ scope, run_id: journal?.runId ?? null, ...hold });
      },
      approval: async (id) => {
        this.exchange.signal.throwIfAborted();
        return (await runs.approvals({ scope, ids: [id] }))[0];
      },
      decide: async (event, spend, ifLost) => {
        if (!(await this.decide(place, event, spend, ifLost))) return false;
        if (spend.length > 0) spent = spend;
        if (event.nonce === null) this.share(spent, ifLost);
        // A call that is only to be tried again later keeps its approval.
        if (event.decision === 'denied' && event.reason !== 'rate_limited') this.forgo(place, event.approval_id);
        return true;
      },
      beforeSend: () => {
        place?.journal.assertHeld();
        this.exchange.dispatched = true;
        onSend?.();
      },
      settle: (event, result) => {
        this.writes.push(this.settle(place, event, result));
        if (result) this.share(spent, result);
      },
    };
  }

  /** Resolves once every outcome is durable or is queued to be tried again. */
  async flush(): Promise<void> {
    await Promise.all(this.writes.splice(0));
  }

  private async decide(
    place: Place | null,
    event: CallEvent,
    spend: readonly string[],
    ifLost: CallResult,
  ): Promise<boolean> {
    this.exchange.signal.throwIfAborted();
    if (place?.journal.stored) return place.journal.commit({ entry: entryOf(place, ifLost), events: [event], spend });
    place?.journal.add(entryOf(place, ifLost));
    if (spend.length === 0) return this.services.audit.write([event]).then(() => true);
    const { state } = await this.services.plane.runs.commit({
      scope: this.scope,
      lease: null,
      entries: [],
      events: [event],
      spend: [...spend],
      calls: null,
      release: null,
    });
    return state === 'committed';
  }

  private settle(place: Place | null, event: OutcomeEvent, result: CallResult | null): Promise<unknown> {
    const direct = (): Promise<void> => this.services.audit.writeEventually([event]);
    if (!place || !result) return direct();
    place.journal.add(entryOf(place, result));
    // What happened is logged even by a process that has lost the run.
    return place.journal.stored ? place.journal.commit({ events: [event] }).catch(direct) : direct();
  }

  private forgo(place: Place | null, approval_id: string | null): void {
    if (approval_id === null) return;
    const { plane, logger } = this.services;
    const forgoing = plane.runs.forgo({ scope: this.scope, run_id: place?.journal.runId ?? null, approval_id });
    this.writes.push(forgoing.catch((err: unknown) => logger.warn({ err, approval_id }, 'An approval was left open')));
  }

  private share(approvalIds: readonly string[], result: CallResult): void {
    const { plane, logger } = this.services;
    for (const approval_id of approvalIds) {
      const sharing = plane.runs.shareResult({ scope: this.scope, approval_id, result: writeSharedResult(result) });
      this.writes.push(sharing.catch((err: unknown) => logger.warn({ err, approval_id }, 'A result was not shared')));
    }
  }
}

export function entryOf({ step, part }: Place, state: CallState): CallEntry {
  return { type: 'call', step, part, state };
}
