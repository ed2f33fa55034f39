import { setTimeout as sleep } from 'node:timers/promises';
import { ToolgateError, type ApprovalState, type Rule } from '@toolgate/contracts';
import { eventually } from '@toolgate/testing';
import type { CallResult } from '../call/call';
import { writeSharedResult } from '../call/shared-result';
import { RunMemory } from '../context/run-memory';
import { RecordingRecorder, rule, startDesk } from './toolset.fixture';

const LARGE_REFUND = rule('large', 'approve', 'args.amount > 100');
const ONE_REFUND = rule('once', 'deny', '"desk/refund" in run.called');

const refund = (amount: unknown = 5, more = {}) => ({
  name: 'desk__refund',
  arguments: JSON.stringify({ amount }),
  ...more,
});
const ended = (decision: string, outcome: string) => ({ state: 'settled', summary: { decision, outcome } });
const text = (part: string) => ({ content: [{ type: 'text', text: expect.stringContaining(part) }] });

/** Long enough for a call that was wrongly sent to reach a server on loopback, whose session is open. */
const timeToArrive = () => sleep(100);

describe('a call that is refused', () => {
  it.each<[string, object, Rule[]]>([
    ['unknown_tool', { name: 'desk__purge' }, []],
    ['invalid_arguments', { arguments: '{"amount":"five"}' }, []],
    ['round_limit', { refusal: { reason: 'round_limit', message: 'no rounds are left' } }, []],
    ['rule', {}, [rule('small', 'deny', 'args.amount < 10')]],
  ])('for %s is recorded with no intent, and not sent', async (reason, request, rules) => {
    const { toolset, server, recorder } = await startDesk({ rules });
    expect(await toolset.call(refund(5, request), recorder)).toMatchObject({
      ...ended('denied', 'not_run'),
      isError: true,
    });
    expect(recorder.log).toEqual(['refusal']);
    expect(recorder.decisions[0]?.event).toMatchObject({ decision: 'denied', reason, nonce: null });
    expect(server.calls).toEqual([]);
  });
});

describe('a call that is sent', () => {
  it('carries the id and nonce of its intent, and has its outcome recorded', async () => {
    const { toolset, server, recorder } = await startDesk();
    expect(await toolset.call(refund(), recorder)).toMatchObject({ ...ended('allowed', 'ok'), ...text('refund ok') });
    expect(recorder.log).toEqual(['intent', 'beforeSend', 'outcome ok']);
    const { event, ifLost } = recorder.decisions[0]!;
    expect(ifLost).toMatchObject(ended('allowed', 'unknown'));
    expect(server.calls).toMatchObject([
      { argumentsText: event.arguments, meta: { 'toolgate/call_id': event.call_id, 'toolgate/nonce': event.nonce } },
    ]);
  });

  it('does not leave before its intent is committed', async () => {
    const { toolset, server, recorder } = await startDesk();
    await toolset.call(refund(), new RecordingRecorder());
    let commit!: (written: 'committed') => void;
    recorder.commit = () => new Promise((resolve) => (commit = resolve));
    const call = toolset.call(refund(), recorder);
    await eventually(() => expect(recorder.log).toContain('intent'));
    await timeToArrive();
    expect(recorder.log).toEqual(['intent']);
    expect(server.calls).toHaveLength(1);

    commit('committed');
    expect(await call).toMatchObject(ended('allowed', 'ok'));
    expect(server.calls).toHaveLength(2);
  });

  it('is unknown, and not sent again, when its answer is lost', async () => {
    const { toolset, server, recorder } = await startDesk({ run: (_, call) => call.drop() });
    expect(await toolset.call(refund(), recorder)).toMatchObject({
      ...ended('allowed', 'unknown'),
      ...text('may have run'),
    });
    expect(recorder.log).toEqual(['intent', 'beforeSend', 'outcome unknown']);
    expect(server.calls).toHaveLength(1);
  });
});

describe('a call that needs an approver', () => {
  /** Holds a refund, and changes its approval as an approver or another run would. */
  async function held(changes: Partial<ApprovalState> = {}) {
    const desk = await startDesk({ rules: [LARGE_REFUND] });
    const state = await desk.toolset.call(refund(500), desk.recorder);
    const approval = Object.assign(desk.recorder.approvals[0]!, changes);
    const resume = (amount = 500) => desk.toolset.call(refund(amount, { approvalId: approval.id }), desk.recorder);
    return { ...desk, state, approval, resume };
  }

  const resultOfOtherRun = (id: string): CallResult => ({
    state: 'settled',
    summary: { id, source: 'desk', tool: 'refund', decision: 'approved', outcome: 'ok' },
    content: [{ type: 'text', text: 'sent by another run' }],
    isError: false,
    facts: { called: ['desk/refund'], tainted: false },
  });

  it('is held for as long as its approval is pending', async () => {
    const { state, approval, resume, recorder, server } = await held();
    expect(state).toMatchObject({ state: 'held', approval: { id: approval.id, audience: 'approver' } });
    expect(approval.rules).toMatchObject([{ name: 'large' }]);
    expect(await resume()).toEqual(state);
    expect(recorder.log).toEqual(['hold']);
    expect(server.calls).toEqual([]);
  });

  it('is sent once approved, and its intent spends the approval', async () => {
    const { approval, resume, recorder, server } = await held({ status: 'approved', approver: 'lead' });
    expect(await resume()).toMatchObject(ended('approved', 'ok'));
    expect(recorder.decisions).toMatchObject([
      { spend: [approval.id], event: { call_id: approval.call_id, approver: 'lead', rule: 'large' } },
    ]);
    expect(server.calls).toHaveLength(1);
  });

  it.each(['rejected', 'expired'] as const)('is not sent once %s', async (status) => {
    const { resume, recorder, server } = await held({ status });
    expect(await resume()).toMatchObject(ended(status, 'not_run'));
    expect(recorder.log).toEqual(['hold']);
    expect(server.calls).toEqual([]);
  });

  it('cannot spend an approval that was given for other arguments', async () => {
    const { resume, recorder, server } = await held({ status: 'approved' });
    expect(await resume(900)).toMatchObject(ended('expired', 'not_run'));
    expect(recorder.decisions).toEqual([]);
    expect(server.calls).toEqual([]);
  });

  it.each([
    ['before it is checked', true, ['hold']],
    ['while its intent is written', false, ['hold', 'intent']],
  ])('shares the result of a run that spent the approval %s', async (_, early, writes) => {
    const { approval, resume, recorder, server, memory } = await held({ status: 'approved' });
    const result = resultOfOtherRun(approval.call_id);
    const spend = () => Object.assign(approval, { spent: true, result: writeSharedResult(result) });
    if (early) spend();
    recorder.commit = () => (spend(), 'spent');

    expect(await resume()).toEqual(result);
    expect(recorder.log.filter((entry) => entry !== 'beforeSend')).toEqual(writes);
    expect(memory.own().called).toContain('desk/refund');
    expect(server.calls).toEqual([]);
  });
});

describe('an intent that finds its conversation changed', () => {
  it.each([
    ['desk/lookup', ended('allowed', 'ok'), ['intent', 'intent', 'beforeSend', 'outcome ok'], 1],
    ['desk/refund', ended('denied', 'not_run'), ['intent', 'refusal'], 0],
  ])('is checked again after another request called %s', async (other, result, log, sent) => {
    let stored = { facts: { called: [] as string[], tainted: false }, revision: 1 };
    const memory = new RunMemory(async () => stored);
    const { toolset, server, recorder } = await startDesk({ rules: [ONE_REFUND], memory });
    recorder.commit = ({ counts }) => {
      stored = { facts: { called: [other], tainted: false }, revision: 2 };
      return counts && counts.revision !== stored.revision ? 'stale' : 'committed';
    };

    expect(await toolset.call(refund(), recorder)).toMatchObject(result);
    expect(recorder.log).toEqual(log);
    expect(recorder.decisions.map(({ event }) => event.run.called)).toEqual([[], [other]]);
    expect(server.calls).toHaveLength(sent);
  });
});

describe('a call that never left', () => {
  it('is taken back when the run is stopped after the intent', async () => {
    const { toolset, server, recorder } = await startDesk();
    const fenced = new Error('the lease was lost');
    recorder.beforeSend = () => {
      throw fenced;
    };
    await expect(toolset.call(refund(), recorder)).rejects.toBe(fenced);
    expect(recorder.log).toEqual(['intent', 'unsent']);
    expect(recorder.unsent).toMatchObject([{ outcome: 'not_run', call_id: recorder.decisions[0]?.event.call_id }]);
    expect(server.calls).toEqual([]);
  });

  it.each([
    ['audit_unavailable', ['intent', 'unsent']],
    ['rate_limited', ['intent']],
  ] as const)('is taken back after %s only if the intent may have been written', async (code, log) => {
    const { toolset, server, recorder } = await startDesk();
    const failure = new ToolgateError(code, 'The write failed.');
    recorder.commit = () => Promise.reject(failure);
    await expect(toolset.call(refund(), recorder)).rejects.toBe(failure);
    expect(recorder.log).toEqual(log);
    expect(server.calls).toEqual([]);
  });

  it('is not run when a new rule denies it while its intent is written', async () => {
    const { toolset, server, recorder, setRules } = await startDesk();
    recorder.commit = () => (setRules([rule('new', 'deny', 'args.amount > 1')]), 'committed');
    expect(await toolset.call(refund(), recorder)).toMatchObject({ ...ended('allowed', 'not_run'), ...text("'new'") });
    expect(recorder.log).toEqual(['intent', 'outcome not_run']);
    expect(server.calls).toEqual([]);
  });
});

describe('the calls of one round', () => {
  it('are admitted in order, so that a rule sees the earlier ones', async () => {
    const { toolset, server, recorder } = await startDesk({ rules: [ONE_REFUND] });
    recorder.commit = () => sleep(20, 'committed' as const);
    const results = await Promise.all([toolset.call(refund(1), recorder), toolset.call(refund(2), recorder)]);
    expect(results).toMatchObject([ended('allowed', 'ok'), ended('denied', 'not_run')]);
    expect(server.calls.map(({ args }) => args)).toEqual([{ amount: 1 }]);
  });

  it("do not wait for each other's commits when no rule reads the run", async () => {
    const { toolset, recorder } = await startDesk();
    recorder.commit = () => eventually(() => expect(recorder.decisions).toHaveLength(2)).then(() => 'committed');
    const results = await Promise.all([toolset.call(refund(1), recorder), toolset.call(refund(2), recorder)]);
    expect(results).toMatchObject([ended('allowed', 'ok'), ended('allowed', 'ok')]);
    expect(recorder.decisions.map(({ event }) => event.run.called)).toEqual([[], ['desk/refund']]);
  });
});
