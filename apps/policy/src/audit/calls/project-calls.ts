import type { StoredEvent } from '@toolgate/audit-chain';
import { column } from '../../platform/database/column';
import type { Transaction } from '../../platform/database/database';
import { readEvents } from '../log/read-chain';
import { refOf } from '../log/ref-of';
import { callTerms } from './call-terms';
import { foldCall } from './fold-call';

/** Writes the row of each call that `events` touch, from these and the call's earlier events. Of two copies, the later counts. */
export async function projectCalls(tx: Transaction, tenant: string, events: readonly StoredEvent[]): Promise<void> {
  const calls = new Map<string, Map<number, StoredEvent>>();
  const add = (event: StoredEvent): void => {
    if (!('call_id' in event)) return;
    calls.set(event.call_id, (calls.get(event.call_id) ?? new Map<number, StoredEvent>()).set(event.seq, event));
  };
  events.forEach(add);
  if (calls.size === 0) return;

  const refs = [...calls.keys()].map((id) => refOf(tenant, id));
  const earlier = await tx.$queryRaw<{ seq: number }[]>`
    SELECT unnest(c.seqs)::float8 AS seq FROM unnest(${column('uuid', refs)}) wanted,
      LATERAL (SELECT seqs FROM audit_calls WHERE ref = wanted OFFSET 0) c`;
  const given = new Set(events.map(({ seq }) => seq));
  const missing = earlier.map(({ seq }) => seq).filter((seq) => !given.has(seq));
  (await readEvents(tx, tenant, missing)).forEach(add);

  const rows = [...calls.values()].map((callEvents) => toRow(tenant, callEvents));
  const of = (field: keyof Row): Row[keyof Row][] => rows.map((row) => row[field]);
  await tx.$executeRaw`
    INSERT INTO audit_calls (tenant, ref, time, seq, seqs, size, source, tool, decision, outcome, duration_ms, answer_due, terms)
    SELECT ${tenant}, ref, time, seq, seqs::bigint[], size, source, tool, decision, outcome, duration_ms, answer_due,
      terms::bigint[]
    FROM unnest(${column('uuid', refs)}, ${column('bigint', of('time'))}, ${column('bigint', of('seq'))},
      ${column('text', of('seqs'))}, ${column('bigint', of('size'))}, ${column('text', of('source'))},
      ${column('text', of('tool'))}, ${column('text', of('decision'))}, ${column('text', of('outcome'))},
      ${column('float8', of('duration_ms'))}, ${column('bigint', of('answer_due'))}, ${column('text', of('terms'))})
      c (ref, time, seq, seqs, size, source, tool, decision, outcome, duration_ms, answer_due, terms)
    ON CONFLICT (ref) DO UPDATE SET (time, seqs, size, source, tool, decision, outcome, duration_ms, answer_due, terms) =
      (excluded.time, excluded.seqs, excluded.size, excluded.source, excluded.tool, excluded.decision, excluded.outcome,
        excluded.duration_ms, excluded.answer_due, excluded.terms)`;
}

type Row = Record<
  | 'time'
  | 'seq'
  | 'seqs'
  | 'size'
  | 'source'
  | 'tool'
  | 'decision'
  | 'outcome'
  | 'duration_ms'
  | 'answer_due'
  | 'terms',
  string | number | null | undefined
>;

function toRow(tenant: string, callEvents: Map<number, StoredEvent>): Row {
  const seqs = [...callEvents.keys()].sort((a, b) => a - b);
  const events = [...callEvents.values()];
  const call = foldCall(events);
  return {
    time: call && (Date.parse(call.time) || 0),
    seq: seqs[0],
    seqs: `{${seqs.join()}}`,
    size: events.reduce((sum, { size }) => sum + size, 0),
    source: call?.source && JSON.stringify(call.source),
    tool: call && JSON.stringify(call.tool),
    decision: call?.decision,
    outcome: call?.outcome,
    duration_ms: call?.duration_ms,
    answer_due: call?.answerDue,
    terms: `{${call ? callTerms(tenant, call).join() : ''}}`,
  };
}
