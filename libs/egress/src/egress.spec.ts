import { randomBytes } from 'node:crypto';
import { getEventListeners } from 'node:events';
import { Socket } from 'node:net';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { eventually } from '@toolgate/testing';
import { type Allowance, Egress, type EgressRequest } from '.';
import { closed, connectionIsFree, failureOf, startOrigin } from './origin.fixture';

const allow: Allowance = { entries: ['127.0.0.1'], setting: 'egress' };
let egress: Egress;
let origins: Awaited<ReturnType<typeof startOrigin>>[];

beforeEach(() => {
  egress = new Egress();
  origins = [];
});
afterEach(() => Promise.all([egress.close(), ...origins.map((origin) => origin.stop())]));

async function serve(handle?: Parameters<typeof startOrigin>[0]) {
  const origin = await startOrigin(handle);
  origins.push(origin);
  return origin;
}
const send = (url: string, more: Partial<EgressRequest> = {}) =>
  egress.request(allow, { url, method: 'POST', headers: {}, body: '{}', timeoutMs: null, maxBytes: Infinity, ...more });
const textOf = async (url: string, more?: Partial<EgressRequest>) => (await send(url, more)).text();

describe('a request', () => {
  it('reuses one connection and leaves no listener on the signal', async () => {
    const origin = await serve();
    const { signal } = new AbortController();
    for (let turn = 0; turn < 20; turn++) {
      expect(await textOf(`${origin.url}/a?b=c`, { signal })).toBe('ok');
      await connectionIsFree();
    }
    expect(origin.sockets).toHaveLength(1);
    expect(origin.requests[0]).toMatchObject({ method: 'POST', url: '/a?b=c', body: '{}' });
    expect(getEventListeners(signal, 'abort')).toEqual([]);
  });

  it('keeps concurrent answers apart', async () => {
    const origin = await serve((request, response) => response.end(request.url));
    const paths = Array.from({ length: 50 }, (_, index) => `/${index}`);
    for (let wave = 0; wave < 3; wave++) {
      expect(await Promise.all(paths.map((path) => textOf(origin.url + path)))).toEqual(paths);
    }
  });

  it('dials again when the server closes after each answer', async () => {
    const origin = await serve((_, response) => response.setHeader('connection', 'close').end('ok'));
    for (let turn = 0; turn < 5; turn++) expect(await textOf(origin.url)).toBe('ok');
    expect(origin.requests).toHaveLength(5);
  });

  it('closes an idle connection before the server would', async () => {
    const origin = await serve((_, response) => response.setHeader('keep-alive', 'timeout=3').end());
    await textOf(origin.url);
    await closed(origin.sockets[0]!);
    expect(origin.sockets[0]!.readableEnded).toBe(true);
  });

  it('fails at once when it is cancelled during its dial, which ends with the guard', async () => {
    const cancel = new AbortController();
    const neverConnects = new Socket();
    egress = new Egress({ dial: () => (setImmediate(() => cancel.abort()), neverConnects) });
    const failure = await failureOf(send('http://127.0.0.1', { signal: cancel.signal }));
    expect(failure).toMatchObject({ kind: 'aborted', sent: false });
    await egress.close();
    await new Promise(setImmediate);
    expect(neverConnects.destroyed).toBe(true);
  });

  it('sends user-info as Basic auth unless a header is given', async () => {
    const origin = await serve();
    const url = origin.url.replace('//', '//ann:p%40ss%@');
    await textOf(url);
    await textOf(url, { headers: { Authorization: 'Bearer t', Host: 'elsewhere' } });
    expect(origin.requests.map(({ headers }) => headers.authorization)).toEqual([
      `Basic ${btoa('ann:p@ss%')}`,
      'Bearer t',
    ]);
    expect(origin.requests[1]!.headers.host).toBe(`127.0.0.1:${origin.port}`);
  });

  it('waits past an informational response', async () => {
    const origin = await serve((_, response) =>
      response.writeEarlyHints({ link: '</a>; rel=preload' }, () => response.end('é')),
    );
    const response = await send(origin.url);
    expect([response.status, await response.text()]).toEqual([200, 'é']);
  });

  it('serves as fetch', async () => {
    const origin = await serve((request, response) =>
      response.writeHead(request.method === 'GET' ? 204 : 400, { x: ['1', '2'] }).end('{"a":1}'),
    );
    const fetch = egress.fetchFor(allow, { timeoutMs: null, maxBytes: 100 });
    const response = await fetch(new URL(origin.url), { method: 'POST', body: new URLSearchParams({ q: 'é' }) });
    expect([response.status, response.headers.get('x'), await response.json()]).toEqual([400, '1, 2', { a: 1 }]);
    expect(origin.requests[0]).toMatchObject({
      body: 'q=%C3%A9',
      headers: { 'content-type': expect.stringContaining('urlencoded') },
    });
    expect((await fetch(origin.url)).status).toBe(204);
  });
});

describe('a failure', () => {
  it('is not sent when nothing was written, and names no secret', async () => {
    const [gone, plain] = [await serve(), await serve()];
    await gone.stop();
    const failures = await Promise.all(
      [
        send(`${gone.url.replace('//', '//u:CANARY@')}/CANARY?k=CANARY`),
        send(plain.url.replace('http', 'https')),
        send(plain.url, { headers: { 'x-key': 'CANARY\n' } }),
        send(plain.url, { signal: AbortSignal.abort() }),
        send('ftp://CANARY'),
      ].map(failureOf),
    );
    expect(failures.map(({ kind }) => kind)).toEqual(['connect', 'tls', 'connect', 'aborted', 'denied']);
    expect(failures.filter(({ sent, message }) => sent || /canary/i.test(message))).toEqual([]);
    expect(plain.requests).toEqual([]);
  });

  it('never writes a request that was cancelled while it waited for its socket', async () => {
    const origin = await serve();
    for (let turn = 0; turn < 2; turn++) {
      const cancel = new AbortController();
      const attempt = failureOf(send(`${origin.url}/cancelled`, { signal: cancel.signal }));
      cancel.abort();
      expect(await attempt).toMatchObject({ kind: 'aborted', sent: false });
      await textOf(`${origin.url}/kept`);
    }
    expect(origin.requests.map(({ url }) => url)).toEqual(['/kept', '/kept']);
  });

  it.each(['GET', 'POST'])('does not resend a %s whose answer was lost on a reused connection', async (method) => {
    const origin = await serve((request, response) =>
      request.url === '/drop' ? request.socket.destroy() : response.end(),
    );
    await textOf(origin.url);
    expect(await failureOf(send(`${origin.url}/drop`, { method, body: undefined }))).toMatchObject({
      kind: 'reset',
      sent: true,
    });
    await textOf(origin.url);
    expect(origin.requests.map(({ url }) => url)).toEqual(['/', '/drop', '/']);
  });

  it('comes after the bytes that arrived before it', async () => {
    const origin = await serve((request, response) => response.write('half', () => request.socket.end()));
    const response = await send(origin.url);
    await closed(origin.sockets[0]!);
    let seen = '';
    expect((await failureOf(response.read((chunk) => void (seen += chunk)))).kind).toBe('reset');
    expect(seen).toBe('half');
  });

  it.each([{ timeoutMs: 50 }, { idleMs: 50 }])('ends a silent request under %j', async (limit) => {
    const origin = await serve((request, response) => request.url === '/body' && response.write('a'));
    for (const path of ['/head', '/body'])
      expect((await failureOf(textOf(origin.url + path, limit))).kind).toBe('timeout');
    await Promise.all(origin.sockets.map(closed));
  });

  it.each(['signal', 'close'])('reaches a reader that is stuck, on %s', async (how) => {
    const origin = await serve((_, response) => response.write('a'));
    const cancel = new AbortController();
    const response = await send(origin.url, { signal: cancel.signal });
    const reading = response.read(() => new Promise(() => void (how === 'signal' ? cancel.abort() : egress.close())));
    expect(await failureOf(reading)).toMatchObject({ kind: 'aborted', sent: true });
    await closed(origin.sockets[0]!);
  });
});

describe('a body', () => {
  const content = randomBytes(300_000).toString('hex');

  it.each([
    ['gzip', gzipSync],
    ['deflate', deflateSync],
    ['br', brotliCompressSync],
    ['identity', Buffer.from],
  ] as [string, (text: string) => Buffer][])('is decoded from %s and capped after that', async (encoding, encode) => {
    const bytes = encode(content);
    const origin = await serve((_, response) => response.setHeader('content-encoding', encoding).end(bytes));
    expect((await textOf(origin.url, { maxBytes: content.length })) === content).toBe(true);
    expect((await failureOf(textOf(origin.url, { maxBytes: content.length - 1 }))).kind).toBe('too_large');
  });

  it('is refused when it inflates without end or is corrupt', async () => {
    const bomb = Buffer.concat(Array(1000).fill(gzipSync(Buffer.alloc(2 ** 22))));
    const origin = await serve((request, response) =>
      response.setHeader('content-encoding', 'gzip').end(request.url === '/' ? bomb : 'plain'),
    );
    expect((await failureOf(textOf(origin.url, { maxBytes: 2 ** 20 }))).kind).toBe('too_large');
    expect((await failureOf(textOf(`${origin.url}/corrupt`))).message).toMatch(/corrupt/);
  });

  it('holds the server back while the reader is busy', async () => {
    const total = 2 ** 26;
    const origin = await serve((_, response) => response.end(Buffer.alloc(total)));
    const response = await send(origin.url);
    let [read, largest] = [0, 0];
    await response.read(async (chunk) => {
      if (read === 0) for (let turn = 0; turn < 200; turn++) await new Promise(setImmediate);
      read += chunk.length;
      largest = Math.max(largest, chunk.length);
    });
    expect(read).toBe(total);
    expect(largest).toBeLessThan(2 ** 20);
  });

  it('closes the connection when the reader throws or discards an endless stream', async () => {
    const origin = await serve((_, response) => response.write('a'));
    const mine = new Error('mine');
    await expect((await send(origin.url)).read(() => Promise.reject(mine))).rejects.toBe(mine);
    const response = await send(origin.url);
    await response.read(() => response.discard());
    await eventually(() => expect(origin.sockets.map((socket) => socket.closed)).toEqual([true, true]));
  });
});

describe('a redirect', () => {
  it.each([307, 308])('%i on the same origin keeps the method, body and headers', async (status) => {
    const origin = await serve((request, response) =>
      request.url === '/mcp' ? response.writeHead(status, { location: '/mcp/' }).end('moved') : response.end('ok'),
    );
    expect(await textOf(`${origin.url}/mcp`, { headers: { 'x-key': 'k' } })).toBe('ok');
    expect(origin.requests[1]).toMatchObject({ url: '/mcp/', method: 'POST', body: '{}', headers: { 'x-key': 'k' } });
  });

  it('to another origin is refused, even one that is allowed', async () => {
    const other = await serve();
    const origin = await serve((_, response) => response.writeHead(307, { location: `${other.url}/?k=CANARY` }).end());
    const failure = await failureOf(send(origin.url));
    expect(failure).toMatchObject({ kind: 'redirect', sent: true, message: expect.stringContaining('another origin') });
    expect(failure.message).not.toContain('CANARY');
    expect(other.sockets).toEqual([]);
  });

  it.each([
    [302, { location: '/next' }, /only 307 and 308/, 1],
    [307, {}, /no usable Location/, 1],
    [307, { location: '/' }, /limit of 5/, 6],
  ])('%i with %j is refused with its reason', async (status, headers, reason, requests) => {
    const origin = await serve((_, response) => response.writeHead(status, headers).end());
    expect((await failureOf(send(origin.url))).message).toMatch(reason);
    expect(origin.requests).toHaveLength(requests);
  });
});
