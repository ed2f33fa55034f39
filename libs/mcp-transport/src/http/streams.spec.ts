import type { ServerResponse } from 'node:http';
import { setImmediate as tick } from 'node:timers/promises';
import fc from 'fast-check';
import { call, failureOf, rig, textOf } from '../rig.fixture';
import { EventReader } from './event-reader';

const answer = (id: unknown, text = 'é🙂') => JSON.stringify({ jsonrpc: '2.0', id, result: { content: [{ text }] } });

/** A server whose answers to a call, and to the GETs after it, are written by hand. */
async function streaming(...parts: ((response: ServerResponse, id: unknown) => unknown)[]) {
  let id: unknown;
  return rig({
    sessions: true,
    intercept: ({ method, httpMethod, message }, response) => {
      if (method !== 'tools/call' && httpMethod !== 'GET') return false;
      id ??= message['id'];
      const part = parts.shift();
      if (part) void part(response.writeHead(200, { 'content-type': 'text/event-stream; charset=utf-8' }), id);
      else response.writeHead(405).end();
      return true;
    },
  });
}

it('reads the same events from any split of the bytes, with any line ending', () => {
  const texts = fc.array(fc.string({ unit: fc.constantFrom('a', 'é', '🙂', ':'), minLength: 1 }), { minLength: 1 });
  const sizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 });
  fc.assert(
    fc.property(texts, fc.constantFrom('\n', '\r', '\r\n'), sizes, (sent, eol, cuts) => {
      const bytes = Buffer.from(`\uFEFF${sent.map((text) => `data: ${text}${eol}data: 2${eol}${eol}`).join('')}`);
      const read: string[] = [];
      const reader = new EventReader({ onEvent: ({ data }) => read.push(data) });
      for (let at = 0, n = 0; at < bytes.length; n++) reader.feed(bytes.subarray(at, (at += cuts[n % cuts.length])));
      expect(read).toEqual(sent.map((text) => `${text}\n2`));
    }),
    { seed: 25, numRuns: 300 },
  );
});

it.each(['\n', '\r', '\r\n'])('reads an answer sent byte by byte with %j, on a stream left open', async (eol) => {
  const { connection } = await streaming(async (response, id) => {
    for (const byte of Buffer.from(`data: ${answer(id)}${eol}${eol}`)) await tick(response.write(Buffer.of(byte)));
  });
  expect(await textOf(call(connection))).toBe('é🙂');
});

it("skips empty events, comments, notices and others' answers", async () => {
  const notice = '{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1,"progress":1}}';
  const { connection } = await streaming((response, id) =>
    response.end(`id: 1\ndata:\n\n: hi\n\ndata: ${notice}\n\ndata: ${answer(7, 'no')}\n\ndata: [${answer(id, 'yes')}]`),
  );
  expect(await textOf(call(connection))).toBe('yes');
});

it('fails at once, as unknown, when a stream ends with no answer and no event id', async () => {
  const { connection, server } = await streaming((response) => response.end());
  expect(await failureOf(call(connection))).toMatchObject({ kind: 'protocol', delivery: 'unknown' });
  expect([server.count('tools/call'), server.count('GET')]).toEqual([1, 0]);
});

it('resumes from the last event id, after the pause that the server asks for', async () => {
  const times: number[] = [];
  const { connection, server } = await streaming(
    (response) => times.push(performance.now()) && response.end('id: a\nretry: 200\ndata:\n\n'),
    (response) =>
      times.push(performance.now()) && response.write('id: b\nretry: 1\ndata:\n\n', () => response.destroy()),
    (response, id) => response.end(`data: ${answer(id)}\n\n`),
  );
  expect(await textOf(call(connection))).toBe('é🙂');
  expect(server.requests.slice(-2).map(({ headers }) => headers['last-event-id'])).toEqual(['a', 'b']);
  expect(times[1] - times[0]).toBeGreaterThan(190);
  expect(server.count('tools/call')).toBe(1);
});

it.each([0, 10])('stops resuming when that brings nothing (%i empty streams on offer)', async (empty) => {
  const { connection, server } = await streaming(
    (response) => response.end('id: a\ndata:\n\n'),
    ...Array(empty).fill((response: ServerResponse) => response.end()),
  );
  expect(await failureOf(call(connection))).toMatchObject({ delivery: 'unknown' });
  expect([server.count('tools/call'), server.count('GET')]).toEqual([1, empty ? 2 : 1]);
});

it('does not repeat a call whose session is lost while it is resumed', async () => {
  const { connection, server } = await streaming((response) => {
    server.set({ intercept: undefined });
    server.forgetSessions();
    response.end('id: a\ndata:\n\n');
  });
  expect(await failureOf(call(connection))).toMatchObject({ delivery: 'unknown' });
  expect(server.count('tools/call')).toBe(1);
});
