import { readableLine } from './readable-line';

const time = new Date(2030, 0, 31, 9, 5, 7).toISOString();
const line = (fields: object) => readableLine(JSON.stringify({ time, plane: 'policy', ...fields }));
const err = { type: 'Error', at: ['at send (a.js:1:2)'], cause: { type: 'Error', code: 'ECONNRESET' } };

it('gives the time, the level, the message and then the facts', () => {
  expect(line({ level: 40, msg: 'a webhook failed', tenant: 'acme', problem: 'It answered 500.', tries: 2 })).toBe(
    '09:05:07 WARN  policy: a webhook failed  tenant=acme  problem="It answered 500."  tries=2\n',
  );
});

it("gives an error's causes, and its stack only on an error's line", () => {
  expect([40, 50].map((level) => line({ level, msg: 'broke', err }))).toEqual([
    '09:05:07 WARN  policy: broke\n    Error\n    Error: ECONNRESET\n',
    '09:05:07 ERROR policy: broke\n    Error\n    Error: ECONNRESET\n    at send (a.js:1:2)\n',
  ]);
});

it("writes none of a user's control characters", () => {
  expect(line({ level: 30, msg: 'a\nb', model: '\u001b[2J\u009b\u202e' })).toBe(
    '09:05:07 INFO  policy: a\\u000ab  model=\\u001b[2J\\u009b\\u202e\n',
  );
});
