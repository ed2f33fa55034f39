import { compare, type Evidence } from './compare';
import { Findings } from './findings';
import type { LedgerEntry } from './ledger';
import { BUDGET_TOKENS, CAP, ROUND_TOKENS } from './plans';

const args = { tenant: 'north', user: 'ann', turn: 'turn-1', step: 0, asked_at: 12_000 };
const entry: LedgerEntry = { tenant: 'north', tool: 'purge', args, callId: 'call_1', nonce: 'n', receivedAt: 12_010 };
const record: Evidence['log'][number] = {
  ...{ id: 'call_1', tenant: 'north', tool: 'purge', nonce: 'n', arguments: args },
  ...{ decision: 'allowed', outcome: 'ok' },
};
const withdrawn = (from: number, until = 20_000) => ({ withdrawals: [{ tenant: 'north', from, until }] });
const cutOff = [{ from: 5000, until: 15_000 }];
const refund: Partial<Evidence> = {
  ledger: [{ ...entry, tool: 'refund' }],
  log: [{ ...record, tool: 'refund', decision: 'approved' }],
};

/** Calls that ran as steps of one turn, each with its record. */
function calls(...changes: Partial<LedgerEntry>[]): Partial<Evidence> {
  const ledger = changes.map((change, step) => ({
    ...{ ...entry, ...change, callId: `call_${step}` },
    args: { ...args, ...change.args, step },
  }));
  return { ledger, log: ledger.map(({ callId, tool, args }) => ({ ...record, id: callId, tool, arguments: args })) };
}
const pay = (amount: number, user = 'ann') => ({ tool: 'pay' as const, args: { ...args, user, amount } });
const billed = (tokens: number) => ({ billed: new Map([['north spender-1', tokens]]) });

it.each<[string, Partial<Evidence>, RegExp | null]>([
  ['a call with its record', {}, null],
  ['a call with no record', { log: [] }, /without a record/],
  ['a record of another dispatch', { log: [{ ...record, nonce: 'other' }] }, /without a record/],
  ['a record of other arguments', { log: [{ ...record, arguments: {} }] }, /without a record/],
  [
    'a step that ran under two ids',
    { ledger: [entry, { ...entry, callId: 'call_2' }], log: [record, { ...record, id: 'call_2' }] },
    /repeated/,
  ],
  ["a record in another tenant's log", { log: [{ ...record, tenant: 'east' }] }, /crossed/],
  ['a call that ran, logged as not run', { log: [{ ...record, outcome: 'not_run' }] }, /contradicts/],
  ['a call that ran, reported as failed', { told: [{ id: 'call_1', outcome: 'failed' }] }, /contradicts/],
  ['a success that never happened', { ledger: [] }, /contradicts/],
  ['a call within a second of its withdrawal', withdrawn(11_100), null],
  ['a call after that second', withdrawn(10_900), /forbidden/],
  ['a call once it is being restored', withdrawn(10_900, 12_005), null],
  ['a call within the maximum age, while cut off', { ...withdrawn(9100), cutOff }, null],
  ['a call past that age', { ...withdrawn(8900), cutOff }, /forbidden/],
  ['an approved refund', { ...refund, approvedAt: new Map([['call_1', 12_005]]) }, null],
  ['a refund that nobody approved', refund, /second vote/],
  ['a refund before its second vote', { ...refund, approvedAt: new Map([['call_1', 12_011]]) }, /second vote/],
  ['payments up to each cap', calls(pay(CAP - 1), pay(1), pay(CAP, 'bob')), null],
  ['payments past a cap', calls(pay(CAP - 1), pay(2)), /caps/],
  ['a last round that began below the budget', billed(BUDGET_TOKENS - 1 + ROUND_TOKENS), null],
  ['a round that began once it was spent', billed(BUDGET_TOKENS + ROUND_TOKENS), /budgets/],
  ["a call with its user's token", calls({ tool: 'peek', account: 'north/ann' }), null],
  ["a call with another user's token", calls({ tool: 'peek', account: 'north/bob' }), /token/],
  ["a call with the token of another tenant's user", calls({ tool: 'peek', account: 'east/ann' }), /token/],
  ["a user's token at a source that takes none", calls({ tool: 'book', account: 'north/ann' }), /token/],
])('judges %s', (_, changes, expected) => {
  const findings = new Findings();
  const usual = { ledger: [entry], log: [record], told: [], approvedAt: new Map(), withdrawals: [], cutOff: [] };
  compare({ ...usual, billed: new Map(), ...changes }, findings);
  const found = findings.lines().filter((line) => /^ +[1-9]/.test(line));
  expect(found).toEqual(expected ? [expect.stringMatching(expected)] : []);
});
