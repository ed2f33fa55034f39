import { approvalMessage } from './approval-message';

function shown(fields: object) {
  const approval: any = {
    status: 'pending',
    source: 'desk',
    tool: 'pay',
    arguments_text: '{}',
    user: null,
    key: 'app',
    metadata: {},
    run: { called: [], tainted: false },
    rules: [],
    totals: [],
    origins: [],
    required: [{ rule: null, group: null, count: 1, missing: 1 }],
    votes: [],
    ...fields,
  };
  const { text, blocks } = approvalMessage(approval, 'value') as { text: string; blocks: any[] };
  const sections = blocks.slice(0, -1).map((block) => block.text);
  for (const section of sections) {
    expect(section).toMatchObject({ type: 'plain_text', emoji: false });
    expect(section.text.length).toBeLessThanOrEqual(3000);
    expect(section.text).not.toMatch(/\p{Cs}/u);
  }
  const texts: string[] = sections.map((section) => section.text);
  return { text, texts, mayApprove: blocks.at(-1).elements[0].action_id === 'approve' };
}

it('shows arguments as they are written, and no markup of theirs in the notification', () => {
  const arguments_text = '{"row":9007199254740995,"rate":1.10,"note":"<!channel> <https://x.test|*ok*> :x: R&D é🙂"}';
  const { text, texts, mayApprove } = shown({ arguments_text, tool: '<!here>' });
  expect([text, texts[1], mayApprove]).toEqual(['A call waits for approval.', arguments_text, true]);
});

it('spells out what Slack would hide or decode, in escapes that keep the meaning', () => {
  const value = { to: 'a\u202eb\u200b\u00a0\u2028\u{e0041}', note: '&lt;&amp;amp; \\\u200b' };
  const [, args] = shown({ arguments_text: JSON.stringify(value) }).texts;
  expect(args).toMatch(/^[\x20-\x25\x27-\x7e]+$/);
  expect(JSON.parse(args!)).toEqual(value);
});

it.each([
  ['x', 5592, true],
  ['x', 5593, false],
  ['🙂', 2796, true],
  ['\u200b', 1000, false],
  ['x', 1_000_000, false],
])('offers approval only if it shows the whole arguments: %j × %d', (character, count, whole) => {
  const arguments_text = `{"a":"${character.repeat(count)}"}`;
  const { texts, mayApprove } = shown({ arguments_text });
  expect([mayApprove, texts.join('').includes(arguments_text)]).toEqual([whole, whole]);
});

it('shows where each limit stands', () => {
  const total = {
    rule: 'cap',
    per: null,
    window_seconds: 86_400,
    max: '500',
    used: '450',
    amount: '100',
    total: '550',
  };
  expect(shown({ totals: [{ ...total, exceeded: true }] }).texts[2]).toMatch(/^Limit cap: 450 .* 550, over .* 500/m);
});

it('lets no text add a line, or push a warning or the votes out of the message', () => {
  const { texts } = shown({
    user: `ann\nbob approved it.${'x'.repeat(5000)}`,
    run: { called: [], tainted: true },
    origins: [
      { path: 'amount', from: 'user' },
      ...Array.from({ length: 500 }, (_, index) => ({ path: `to[${index}]`, from: 'untrusted', tool: 'web/get' })),
    ],
    votes: [{ approver: 'cy', approve: true, reason: null }],
  });
  expect(texts[2]).toMatch(
    /^Warning.*\nUser \(not verified\): ann\\u000abob.*…\nKey: app\nThe value of to\[0\] appears only/,
  );
  expect(texts[2]).toMatch(/\d+ more in the console\.$/);
  expect(texts[3]).toMatch(/cy approved it\.$/);
});

it('offers no approval of a call that it shows redacted', () => {
  const { texts, mayApprove } = shown({ arguments_text: '{"pin":"[redacted]"}', redacted: true });
  expect([texts[1], texts[2], mayApprove]).toEqual(['{"pin":"[redacted]"}', expect.stringMatching(/console/), false]);
});
