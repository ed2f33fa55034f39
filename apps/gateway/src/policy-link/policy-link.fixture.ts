import { newId, type CallEvent, type OutcomeEvent } from '@toolgate/contracts';
import { createLogger } from '@toolgate/telemetry';

export const logger = createLogger('gateway', 'silent');

const envelope = (tenant: string) =>
  ({ version: 1, id: newId('evt'), tenant, time: new Date().toISOString(), call_id: newId('call') }) as const;

export function intent(tenant: string, argumentsText = '{}'): CallEvent {
  return {
    ...envelope(tenant),
    type: 'call',
    key: 'app',
    user: null,
    call_source: 'test',
    conversation: null,
    metadata: {},
    run_id: 'run_1',
    model: null,
    nonce: newId('nonce'),
    source: 'desk',
    inline: false,
    tool: 'refund',
    fingerprint: null,
    annotations: '{}',
    arguments: argumentsText,
    run: { called: [], tainted: false },
    decision: 'allowed',
    rule: null,
    reason: null,
    approval_id: null,
    approver: null,
    approval_reason: null,
    policy_revision: 1,
    prompt: null,
  };
}

export function outcome(tenant: string): OutcomeEvent {
  return { ...envelope(tenant), type: 'outcome', outcome: 'ok', result: null, flags: [], duration_ms: 1 };
}

/** Holds back whoever awaits `passed` until the test calls `open`. */
export function latch(): { passed: Promise<void>; open: () => void } {
  let open!: () => void;
  return { passed: new Promise((resolve) => (open = resolve)), open };
}
