import type { ApprovalEvent } from '@toolgate/audit-chain';
import { newId, type CallEvent, type OutcomeEvent } from '@toolgate/contracts';

const envelope = (tenant: string) =>
  ({ version: 1, id: newId('evt'), tenant, time: new Date().toISOString() }) as const;

/** An allowed call's intent. */
export function callEvent(tenant: string, fields: Partial<CallEvent> = {}): CallEvent {
  return {
    ...envelope(tenant),
    type: 'call',
    call_id: newId('call'),
    key: 'desk-app',
    user: 'ann',
    call_source: 'chat.completions',
    conversation: null,
    metadata: {},
    run_id: newId('run'),
    model: 'gpt-test',
    nonce: newId('nonce'),
    source: 'desk',
    inline: false,
    tool: 'issue_refund',
    fingerprint: 'f'.repeat(64),
    annotations: '{}',
    arguments: '{"amount":10}',
    run: { called: [], tainted: false },
    decision: 'allowed',
    rule: null,
    reason: null,
    approval_id: null,
    approver: null,
    approval_reason: null,
    policy_revision: 1,
    prompt: null,
    ...fields,
  };
}

export function outcomeEvent({ tenant, call_id }: CallEvent, fields: Partial<OutcomeEvent> = {}): OutcomeEvent {
  const result = { digest: 'd'.repeat(64), size: 8, excerpt: 'refunded' };
  return { ...envelope(tenant), type: 'outcome', call_id, outcome: 'ok', result, flags: [], duration_ms: 5, ...fields };
}

export function approvalEvent({ tenant, call_id }: CallEvent, fields: Partial<ApprovalEvent> = {}): ApprovalEvent {
  const decided = { decision: 'approved', approver: 'dana', approval_reason: 'receipt seen' } as const;
  return { ...envelope(tenant), type: 'approval', call_id, approval_id: 'apr_1', ...decided, ...fields };
}

export const HELD = { decision: 'pending', nonce: null, rule: 'big', reason: 'rule', approval_id: 'apr_1' } as const;
export const DENIED = { decision: 'denied', nonce: null, reason: 'not_allowed' } as const;
