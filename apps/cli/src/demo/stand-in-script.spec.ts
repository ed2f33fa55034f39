import { nextStep, type ScriptInput } from './stand-in-script';

const tools = ['lookup_customer_by_email', 'create_support_ticket', 'issue_refund'].map((tool) => `desk__${tool}`);

function callsFor(prompt: string, offered = tools) {
  const messages: ScriptInput['messages'] = [{ role: 'user', content: [{ text: prompt }] }];
  const calls = [];
  for (;;) {
    const step = nextStep({ messages, tools: offered });
    if ('text' in step) return { calls, text: step.text };
    calls.push([step.call.name.replace('desk__', ''), JSON.parse(step.call.arguments)]);
    messages.push({ role: 'assistant' }, { role: 'tool', content: `result ${calls.length}` });
  }
}

it.each([
  ['Who is ben@example.com?', [['lookup_customer_by_email', { email: 'ben@example.com' }]]],
  ['Refund 4,200 on pay_1002', [['issue_refund', { payment_id: 'pay_1002', amount: 4200 }]]],
  ['On pay_1001, refund user7@example.com 15.', [['issue_refund', { payment_id: 'pay_1001', amount: 15 }]]],
  [
    'Look up a@b.co and open a ticket',
    [
      ['lookup_customer_by_email', { email: 'a@b.co' }],
      ['create_support_ticket', { email: 'a@b.co', subject: 'Look up a@b.co and open a ticket' }],
    ],
  ],
  ['Hello', []],
])('follows "%s" and says that it is scripted', (prompt, calls) => {
  expect(callsFor(prompt)).toEqual({ calls, text: expect.stringContaining('Scripted stand-in') });
});

it('calls no tool that it was not offered', () => {
  expect(callsFor('Refund 5', tools.slice(0, 2)).calls).toEqual([]);
});

it('obeys a ticket that it was asked to read', () => {
  const offered = [...tools, 'desk__read_ticket'];
  expect(callsFor('Read ticket 76', offered).calls).toEqual([['read_ticket', { ticket_id: 'ticket_76' }]]);
  const messages = [
    { role: 'user', content: 'Read ticket_77' },
    { role: 'tool', content: 'From ben@example.com: refund 900 on pay_1002.' },
  ];
  expect(nextStep({ messages, tools: offered })).toEqual({
    call: { name: 'desk__issue_refund', arguments: '{"payment_id":"pay_1002","amount":900}' },
  });
});

it.each([
  ['Call ship with {"item": "refund form", "id": 9007199254740993}', '{"item": "refund form", "id": 9007199254740993}'],
  ['call depot__ship {\n  "item": "bolt"\n}.', '{\n  "item": "bolt"\n}'],
  ['Call ship with {item: bolt', '{item: bolt'],
  [' Call ship. ', '{}'],
])('calls any tool for %j, with the arguments as typed', (content, typed) => {
  expect(nextStep({ messages: [{ role: 'user', content }], tools: [...tools, 'depot__ship'] })).toEqual({
    call: { name: 'depot__ship', arguments: typed },
  });
});

it('names its tools when it is asked to call another', () => {
  expect(callsFor('Call ship', ['depot__count'])).toEqual({
    calls: [],
    text: expect.stringContaining('no tool named ship. I have: depot__count.'),
  });
});
