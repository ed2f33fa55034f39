import { openEvent, sealEvent, type AuditEvent } from '@toolgate/audit-chain';
import type { CallEvent } from '@toolgate/contracts';
import fc from 'fast-check';
import { approvalEvent, callEvent, DENIED, HELD, outcomeEvent } from '../events.fixture';
import { foldCall } from './fold-call';

const call = (fields: Partial<CallEvent> = {}) => callEvent('acme', { call_id: 'call_1', ...fields });
const intent = call();
const held = call(HELD);
const ended = (outcome: 'ok' | 'unknown' | 'not_run' | 'input_required') => outcomeEvent(intent, { outcome });
const expiry = approvalEvent(held, { decision: 'expired', approver: null, approval_reason: 'Too late.' });
const EXPIRED = { decision: 'expired', expiry_reason: 'Too late.', expired_at: expect.any(String) };
const timed = call({ time_limit_ms: 1e15 });
const joined = { ...held, id: 'evt_joined', run_id: 'run_2' };

const stories: [string, AuditEvent[], object][] = [
  ['an intent alone', [intent], { decision: 'allowed', outcome: 'unknown' }],
  ['a definite outcome, then unknown', [intent, ended('ok'), ended('unknown')], { outcome: 'ok' }],
  ['an intent that was not sent', [intent, ended('not_run')], { outcome: 'not_run' }],
  ['a second intent after one not sent', [intent, ended('not_run'), call()], { outcome: 'unknown' }],
  ['an intent after one that never landed', [ended('not_run'), intent], { outcome: 'unknown' }],
  ['a question', [intent, ended('input_required')], { outcome: 'input_required', questions: [{ answers: null }] }],
  ['a call lost while it asks', [intent, ended('input_required'), ended('unknown')], { outcome: 'unknown' }],
  [
    'an answer with no result yet',
    [intent, ended('input_required'), call({ answers: '[]' })],
    { outcome: 'unknown', questions: [{ answers: '[]' }] },
  ],
  ['a denial', [call(DENIED), ended('unknown')], { decision: 'denied', outcome: 'not_run' }],
  ['a held call', [held], { decision: 'pending', outcome: 'not_run', rule: 'big' }],
  [
    'an approval not yet spent',
    [held, approvalEvent(held)],
    { decision: 'approved', approver: 'dana', approval_reason: 'receipt seen', outcome: 'not_run' },
  ],
  ['a rejection', [held, approvalEvent(held, { decision: 'rejected' })], { decision: 'rejected', approver: 'dana' }],
  [
    'an approval that expired unspent',
    [held, approvalEvent(held), expiry],
    { ...EXPIRED, approver: 'dana', approval_reason: 'receipt seen' },
  ],
  ['an approval that nobody decided', [held, expiry], { ...EXPIRED, approver: null, approval_reason: null }],
  ['a call that two runs wait on', [held, joined], { run_id: held.run_id, run_ids: [held.run_id, 'run_2'] }],
  ['a call within its time limit', [timed], { outcome: 'unknown', running: true }],
  ['a call past its time limit', [call({ time_limit_ms: 1000 })], { outcome: 'unknown', running: false }],
  ['a call whose answer was lost early', [timed, ended('unknown')], { outcome: 'unknown', running: false }],
  ['a call held anew', [held, expiry, call({ ...HELD, approval_id: 'apr_2' })], { decision: 'pending' }],
  ['a denial after approval', [held, approvalEvent(held), call(DENIED)], { decision: 'denied', approver: 'dana' }],
  [
    'an approved call and a late pending',
    [approvalEvent(held), call({ decision: 'approved', nonce: 'n', rule: 'big' }), ended('ok'), held],
    { decision: 'approved', nonce: 'n', approver: 'dana', outcome: 'ok', rule: 'big' },
  ],
];

/** Without `judged.seq`, which is a place in the chain and no part of the record. */
function fold(events: AuditEvent[]) {
  const folded = foldCall(events.map((event, seq) => openEvent({ ...sealEvent(event), seq: seq + 1 })));
  return folded && { ...folded, judged: { ...folded.judged, seq: 0 } };
}

describe('foldCall', () => {
  it.each(stories)('reads %s the same in any order of arrival', (_name, story, expected) => {
    const events = story.map((event, at) => ({ ...event, time: new Date(at * 1000).toISOString() }));
    expect(fold(events)).toMatchObject(expected);
    const orders = fc.shuffledSubarray(events, { minLength: events.length });
    fc.assert(
      fc.property(orders, (order) => void expect(fold(order)).toEqual(fold(events))),
      { seed: 1, numRuns: 25 },
    );
  });

  it('has no record before a decision has arrived', () => {
    expect(fold([ended('ok'), approvalEvent(held)])).toBeNull();
  });
});
