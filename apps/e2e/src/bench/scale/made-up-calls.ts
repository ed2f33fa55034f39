import { randomUUID } from 'node:crypto';
import { newDatedId, newId, type CallEvent, type OutcomeEvent } from '@toolgate/contracts';

const START = Date.parse('2026-01-01T00:00:00Z');

/** Calls are a second apart. */
export const timeOf = (index: number): string => new Date(START + index * 1000).toISOString();

/** The only call with the rare values: among the oldest, where a search from the newest finds it last. */
export const RARE = 7;

/** The values of call `index` under each filter's name. They span from one call to nearly all. */
export function valuesOf(index: number) {
  const rare = index === RARE;
  return {
    source: rare ? 'archive' : `source_${index % 3}`,
    tool: rare ? 'purge' : `tool_${index % 20}`,
    user: rare ? 'rare-user' : `user-${index % 1000}`,
    key: rare ? 'rare-key' : `key-${index % 2}`,
    decision: rare ? 'rejected' : index % 100 === 0 ? 'approved' : 'allowed',
    outcome: rare ? 'not_run' : index % 250 === 1 ? 'tool_error' : 'ok',
    run_id: `run_${Math.floor(index / 2)}`,
    conversation: rare ? 'rare-conversation' : `conversation-${Math.floor(index / 50_000)}`,
    approver: rare ? 'rare-approver' : index % 100 === 0 ? 'dana' : null,
    argument: [`order-${index}`, index % 5 === 0 ? 'USD' : 'EUR'],
  } as const;
}

/** What a gateway would report of call `index`. */
export function eventsOf(tenant: string, index: number): [CallEvent, OutcomeEvent] {
  const { argument, outcome, ...values } = valuesOf(index);
  const envelope = {
    version: 1,
    tenant,
    time: timeOf(index),
    call_id: newDatedId('call', Date.parse(timeOf(index))),
  } as const;
  const result = { digest: 'd'.repeat(64), size: 40, excerpt: `${argument[0]} was shipped on Monday` };
  const call: CallEvent = {
    ...envelope,
    ...values,
    id: newId('evt'),
    type: 'call',
    call_source: 'chat.completions',
    metadata: {},
    model: 'mock',
    nonce: values.decision === 'rejected' ? null : randomUUID(),
    inline: false,
    fingerprint: 'f'.repeat(64),
    annotations: '{}',
    arguments: JSON.stringify({ id: argument[0], price: { currency: argument[1] } }),
    run: { called: [], tainted: false },
    rule: null,
    reason: null,
    approval_id: null,
    approval_reason: null,
    policy_revision: 1,
    prompt: null,
  };
  return [call, { ...envelope, id: newId('evt'), type: 'outcome', outcome, result, flags: [], duration_ms: 5 }];
}
