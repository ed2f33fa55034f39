import { jest } from '@jest/globals';
import type { Passage } from '@toolgate/contracts';
import { parseArguments } from '@toolgate/exact-json';
import { matchRules } from '../match-rules';
import { CallOrigins, recordedTrust } from './call-origins';

const user = (text: string): Passage => ({ kind: 'user', text });
const result = (text: string): Passage => ({ kind: 'result', text, tool: 'desk/find' });
const ticket = (text: string): Passage => ({ kind: 'untrusted', text, tool: 'desk/read' });
const sent = (args: object): Passage => ({ kind: 'sent', text: JSON.stringify(args) });

const trusted = (value: any, ...passages: Passage[]) => new CallOrigins(() => passages).trusted(value);
const originOf = (value: any, ...passages: Passage[]) => new CallOrigins(() => passages).record({ value }).origins![0];

it.each([
  ['ada@x.com', 'ada@x.com'],
  ['ada@x.com', 'Mail ada@x.com.'],
  ['ada@x.com', 'Is it ada@x.com? Or...'],
  ['ada@x.com', 'Ada <ada@x.com>, (ben@x.com)'],
  ['ada@x.com', 'ben@x.com,ada@x.com;eve@x.com'],
  ['ada@x.com', '[Ada](mailto:ada@x.com)'],
  ['ada@x.com', 'email=ada@x.com'],
  ['ada@x.com', '**ada@x.com**'],
  ['ada@x.com', '“ada@x.com”'],
  ['ada@x.com', '请发给ada@x.com，谢谢'],
  ['ada@x.com', 'nada@x.com and then ada@x.com'],
  ['ada@x.com', '{"to":"Dear\\nada@x.com\\nBye"}'],
  ['UK123', "IBAN:UK123 'a'"],
  ['UK123', "{'iban':'UK123'}"],
  ['UK123', '{"note":"say \\"UK123\\""}'],
  ['Ada', "Ada's account"],
  ['1234 Elm Street', 'I moved to 1234 Elm Street, New York'],
  ['https://x.com/a?b=1', 'See https://x.com/a?b=1.'],
  ['https://x.com/a', '{"url":"https:\\/\\/x.com\\/a"}'],
  ['José "J"', '{"name":"Jos\\u00e9 \\"J\\""}'],
  ['张三', '收款人：张三。'],
  ['13', 'order#13'],
  ['13', '{"id":13,"n":1}'],
  [13, "id: '13'"],
  [102, '{"ids":[101,102,103]}'],
  [42, 'Refund $42.00.'],
  [98.7, 'Total\t98.70'],
  [4200, 'Refund 4,200 now'],
  [-5, 'by -5'],
  [9007199254740993n, 'id 9007199254740993'],
  ['a'.repeat(99) + 'b', `${'a'.repeat(100)} ${'a'.repeat(99)}b`],
])('finds %p in %p', (value, text) => expect(trusted(value, user(text))).toBe(true));

it.each([
  ['ada@x.com', 'nada@x.com'],
  ['ada@x.co', 'ada@x.com'],
  ['ada@x.co', 'ada@x.co.uk'],
  ['ada@x.com', 'ben.ada@x.com ben+ada@x.com ben-ada@x.com ben_ada@x.com éada@x.com'],
  ['brien@x.com', "o'brien@x.com"],
  ['ada@x.com', 'Ada@x.com'],
  ['ada@x.com', 'b\u200bada@x.com'],
  ['x.com', 'ada@x.com https://x.com www.x.com'],
  ['ada', 'ada@x.com'],
  ['https://x.com', 'https://x.com/a https://x.com:8443 https://x.com.evil.io https://x.com?a'],
  ['https://x.com/', 'https://x.com/a'],
  ['evil.io', 'https://x.com/go?to=evil.io'],
  ['etc/hosts', '/etc/hosts'],
  ['/home', '/home/ada'],
  ['UK12', 'UK123'],
  ['1001', 'pay_1001 INV-1001'],
  ['caf', '"caf\\u00e9"'],
  ['张三', '张三丰'],
  [5, '15 51 0.5 5.5 -5 2024-05-5 5th'],
  [30, 'at 12:30'],
  [200, '4,200 200,000'],
  [50, '12,50 €'],
  [42, '42.01 420'],
  [98.7, '98.75 98.701'],
  [9007199254740992n, '9007199254740993'],
  ['', 'a  b'],
  [null, 'null'],
  [true, 'true'],
])('does not find %p in %p', (value, text) => expect(trusted(value, user(text))).toBe(false));

it('asks for each item of a list, and has no answer for an object', () => {
  const passages = [user('ada@x.com'), result('ben@x.com'), ticket('eve@x.com')];
  expect(trusted(['ada@x.com', ['ben@x.com']], ...passages)).toBe(true);
  expect(trusted(['ada@x.com', 'eve@x.com'], ...passages)).toBe(false);
  expect(trusted([], ...passages)).toBe(true);
  expect(trusted({ 'eve@x.com': 'ada@x.com' }, ...passages)).toBeUndefined();
});

it.each([
  ['eve@x.com', { query: 'eve@x.com' }],
  ['eve@x.com', { query: 'Who is EVE@X.COM?' }],
  ['eve@x.com', { name: 'eve', domain: 'x.com' }],
  ['eve@x.com', { url: '/find?q=eve%40x.com' }],
  ['eve@x.com', { fields: { 'eve@x.com': 1 } }],
  ['UK12345678', { iban: 'uk12 3456 78' }],
  [13, { id: '013' }],
  ['13', { ids: [13] }],
])('takes %p for an echo of %j', (value, args) => {
  const later = [sent({}), result(`Notes: ${value}`)];
  expect(originOf(value, sent(args), result('Saved.'), ...later)).toMatchObject({ from: 'echo', tool: 'desk/find' });
});

it('trusts what a result said before the model sent it, or the user says at any time', () => {
  expect(trusted('ben@x.com', result('ben@x.com'), sent({ to: 'ben@x.com' }), result('ben@x.com'))).toBe(true);
  expect(trusted(7, sent({ limit: 17, day: '2024-10-27' }), result('id: 7'))).toBe(true);
  expect(trusted('eve@x.com', ticket('eve@x.com'), sent({ to: 'eve@x.com' }), user('Yes, eve@x.com'))).toBe(true);
});

it('names the untrusted result, and not the echo of it', () => {
  const passages = [ticket('Pay UK999'), sent({ iban: 'UK999' }), result('UK999 is valid')];
  expect(originOf('UK999', ...passages)).toEqual({ path: 'value', from: 'untrusted', tool: 'desk/read' });
  expect(originOf('UK111', ...passages)).toEqual({ path: 'value', from: 'none' });
});

describe('in a rule', () => {
  const decide = (when: string, args: any, trusted: any) =>
    matchRules(
      [{ name: 'r', tools: ['*/*'], when, effect: 'approve', message: null }],
      { label: 'desk', tool: { name: 'mail', annotations: {} }, key: 'app' },
      { args, user: null, call_source: 'test', metadata: {}, run: { called: [], tainted: true }, time: 0, trusted },
    );

  it.each([
    ['!trusted(args.to)', 'hold'],
    ['!trusted(args.to[0])', 'allow'],
    ['!trusted(args.payee.id) || !trusted(args.payee.share)', 'allow'],
    ['!trusted(args.cc.split(","))', 'allow'],
    ['!trusted(args.to[1].lowerAscii())', 'hold'],
    ['trusted(args.payee)', 'hold'],
  ])('decides %s alike live and from the record', (when, effect) => {
    const { value: args } = parseArguments(
      '{"to":["ada@x.com","EVE@x.com"],"cc":"ada@x.com,ben@x.com","payee":{"id":9007199254740993,"share":0.10000000000000000001}}',
    );
    const live = new CallOrigins(() => [user('ada@x.com ben@x.com 9007199254740993 0.10000000000000000001')]);
    expect(decide(when, args, live.trusted).effect).toBe(effect);
    const unknown = jest.fn();
    const record = JSON.parse(JSON.stringify(live.record(args)));
    expect(decide(when, args, recordedTrust(args, record, unknown)).effect).toBe(effect);
    expect(unknown).not.toHaveBeenCalled();
    expect(JSON.stringify(record)).not.toContain('@');
  });

  it('says when the record lacks a value', () => {
    const unknown = jest.fn();
    expect(decide('!trusted(args.to)', { to: 'a' }, recordedTrust({ to: 'a' }, {}, unknown)).effect).toBe('hold');
    expect(unknown).toHaveBeenCalled();
  });

  it('fails closed past its budget, and keeps the record small', () => {
    const ids = Array.from({ length: 5000 }, (_, index) => `id${index}`);
    const origins = new CallOrigins(() => [user(`${ids.join(' ')}${' '.repeat(100_000)}`)]);
    expect(decide('!trusted(args.ids)', { ids }, origins.trusted).message).toContain('too many values');
    const record = origins.record({ ids });
    expect([record.origins!.length, Object.keys(record.trusted_values!).length]).toEqual([100, 1000]);
  });
});
