import { saysUnsent, type CallEvent, type OutcomeEvent, type RunScope } from '@toolgate/contracts';
import {
  writeSharedResult,
  type CallDecision,
  type CallRecorder,
  type CallResult,
  type CallState,
} from '@toolgate/tool-call';
import type { Client } from '../ports/client';
import type { EngineParts } from '../ports/engine-parts';
import type { Commit, Journal, Written } from './journal';
import { placeOf, type CallEntry } from './journal-state';

/** Where a call sits in its run. A call on `/mcp` has no run, and so no place. */
export interface Place {
  readonly journal: Journal;
  readonly step: number;
  readonly part: string;
}

/** Records the calls of one request. */
export class CallRecorders {
  private readonly writes: Promise<unknown>[] = [];

  constructor(
    private readonly parts: Pick<EngineParts, 'store' | 'audit' | 'logger'>,
    private readonly client: Client,
    private readonly scope: RunScope,
    private readonly conversation: string | null,
  ) {}

  forCall(place: Place | null, onSend?: () => void): CallRecorder {
    const { scope, client } = this;
    const { store } = this.parts;
    let spent: readonly string[] = [];
    let charged = false;
    return {
      hold: async (hold) => {
        client.signal.throwIfAborted();
        // The round is stored first, so that a retry comes to this same call.
        await place?.journal.commit({});
        return store.hold({ scope, place: place && { run_id: place.journal.runId, call: placeOf(place) }, ...hold });
      },
      approval: async (id) => {
        client.signal.throwIfAborted();
        return (await store.approvals({ scope, ids: [id] }))[0];
      },
      totals: (charges, revision) => store.totals({ scope, revision, charges }),
      replaceApproval: (id) => this.cancelApproval(place, id, 'replaced'),
      recordDecision: async (decision) => {
        client.signal.throwIfAborted();
        charged ||= decision.charges !== undefined;
        const written = await this.recordDecision(place, decision);
        if (written !== 'committed') return written;
        if (decision.spend.length > 0) spent = decision.spend;
        if (decision.event.nonce === null) this.afterRefusal(place, decision);
        return written;
      },
      beforeSend: () => {
        place?.journal.assertHeld();
        // A retry may have begun before this run was stored. An approved call has no such twin, and cannot be taken back.
        if (spent.length === 0) client.signal.throwIfAborted();
        client.dispatched = true;
        onSend?.();
      },
      recordOutcome: (event, result) => {
        if (place) place.journal.add(entryOf(place, result), event);
        else this.writeOutcome(event, charged);
        this.share(spent, result);
      },
      recordSearch: (events, result) => {
        if (place) place.journal.addToNextCommit(entryOf(place, result), events);
        else this.writes.push(this.parts.audit.writeEventually(events));
      },
      recordUnsent: (event) => this.recordUnsent(place, event, charged),
    };
  }

  /** Resolves once all that was recorded outside the journal is durable, or is queued to be tried again. */
  async flush(): Promise<void> {
    await Promise.all(this.writes.splice(0));
  }

  private async recordDecision(place: Place | null, decision: CallDecision): Promise<Written> {
    const { event, spend, ifLost, counts, charges } = decision;
    const counting = counts && this.counting(event, counts.tool, counts.revision);
    const commit = { events: [event], spend, counting, charges };
    if (place) return place.journal.commit({ entry: entryOf(place, ifLost), ...commit });
    if (counting || charges || spend.length > 0) return this.commitOutsideRuns(commit);
    await this.parts.audit.write([event]);
    return 'committed';
  }

  /** For a call outside any run. One that leaves its limits skips the queue, so that the next call has its room. */
  private writeOutcome(event: OutcomeEvent, charged: boolean): void {
    const queue = (): Promise<void> => this.parts.audit.writeEventually([event]);
    this.writes.push(charged && saysUnsent(event) ? this.commitOutsideRuns({ events: [event] }).catch(queue) : queue());
  }

  private recordUnsent(place: Place | null, event: OutcomeEvent, charged: boolean): void {
    if (place) place.journal.add({ type: 'unsent', step: place.step, part: place.part, callId: event.call_id }, event);
    else this.writeOutcome(event, charged);
    const counting = this.counting(event, null);
    if (!counting) return;
    const uncounting = place ? place.journal.commit({ counting }) : this.commitOutsideRuns({ counting });
    this.inBackground(uncounting, event.call_id, 'A call that was not sent stays counted');
  }

  private afterRefusal(place: Place | null, { event, spend, ifLost }: CallDecision): void {
    this.share(spend, ifLost);
    const { approval_id: id, decision, reason } = event;
    // A call that is only to be tried again later keeps its approval.
    if (id === null || decision !== 'denied' || reason === 'rate_limited') return;
    this.inBackground(this.cancelApproval(place, id, 'denied'), event.call_id, 'An approval was left open');
  }

  private counting(
    { call_id }: Pick<CallEvent, 'call_id'>,
    tool: string | null,
    revision?: number,
  ): Commit['counting'] {
    const { conversation } = this;
    return conversation === null ? undefined : { conversation, call_id, tool, revision };
  }

  private async commitOutsideRuns({ events = [], spend = [], counting, charges }: Commit): Promise<Written> {
    const empty = { lease: null, entries: [], calls: null, release: null };
    const { state } = await this.parts.store.commit({
      scope: this.scope,
      ...empty,
      events,
      spend: [...spend],
      counting,
      charges,
    });
    return state === 'committed' || state === 'stale' ? state : 'spent';
  }

  private async cancelApproval(place: Place | null, approval_id: string, cause: 'denied' | 'replaced'): Promise<void> {
    const run_id = place?.journal.runId ?? null;
    await this.parts.store.cancelApproval({ scope: this.scope, run_id, approval_id, cause });
  }

  private share(approvalIds: readonly string[], result: CallResult): void {
    for (const approval_id of approvalIds) {
      const sharing = this.parts.store.shareResult({
        scope: this.scope,
        approval_id,
        result: writeSharedResult(result),
      });
      this.inBackground(sharing, result.summary.id, 'A result was not shared');
    }
  }

  private inBackground(write: Promise<unknown>, call_id: string, warning: string): void {
    this.writes.push(write.catch((err: unknown) => this.parts.logger.warn({ err, call_id }, warning)));
  }
}

export function entryOf({ step, part }: Place, state: CallState): CallEntry {
  return { type: 'call', step, part, state };
}
