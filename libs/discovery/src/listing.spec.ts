import { createHash } from 'node:crypto';
import { eventually } from '@toolgate/testing';
import { rig, tool } from './discovery.fixture';

const pages = (byCursor: Record<string, [string, unknown?]>) => ({
  list: ({ params }: any) => {
    const [name, nextCursor] = byCursor[params.cursor ?? 'first'];
    return { tools: [tool(name)], nextCursor };
  },
});

describe('paging', () => {
  it.each([{}, { sessions: true }, { transport: 'sse' }, { transport: 'stateless-http' }] as const)(
    'reads every page, and leaves no session open (%j)',
    async (way) => {
      const { names, server } = await rig({ ...way, pageSize: 2, tools: [...'edcba'].map((name) => tool(name)) });
      expect(await names()).toEqual([...'abcde']);
      await eventually(() => expect(server.openSessions).toBe(0));
    },
  );

  it('never caches part of a list', async () => {
    const { names, server } = await rig({
      ...pages({ first: ['a', 'p2'], p2: ['b'] }),
      intercept: ({ params }, response) => params['cursor'] && response.writeHead(500).end(),
    });
    await expect(names()).rejects.toMatchObject({ kind: 'http', step: 'listing', code: 500 });
    server.set({ intercept: undefined });
    expect(await names()).toEqual(['a', 'b']);
  });

  it.each<[string, Parameters<typeof pages>[0], string[], number]>([
    ['an empty cursor on every page', { first: ['a', ''], '': ['a', ''] }, ['a'], 0],
    ['an empty cursor that is real', { first: ['a', ''], '': ['b'] }, ['a', 'b'], 0],
    ['an empty cursor that starts over', { first: ['a', 'p'], p: ['b', ''], '': ['a', 'p'] }, ['a', 'b'], 0],
    ['a null cursor', { first: ['a', null] }, ['a'], 0],
    ['an unchanging cursor', { first: ['a', 'k'], k: ['a', 'k'] }, ['a'], 1],
    ['a cycle', { first: ['a', 'x'], x: ['b', 'y'], y: ['c', 'x'] }, ['a', 'b', 'c'], 1],
  ])('ends with %s', async (_, byCursor, expected, warnings) => {
    const { names, list } = await rig(pages(byCursor));
    expect(await names()).toEqual(expected);
    expect((await list()).warnings).toHaveLength(warnings);
  });

  it('keeps the list of an older server that refuses its own empty cursor', async () => {
    const { names } = await rig({
      ...pages({ first: ['a', ''] }),
      intercept: ({ params, message: { id } }, response) =>
        params['cursor'] === '' && response.end(JSON.stringify({ id, error: { code: -32602, message: 'Bad cursor' } })),
    });
    expect(await names()).toEqual(['a']);
  });

  it('lists again from the start when the session is lost between pages', async () => {
    const { names, server } = await rig({
      sessions: true,
      ...pages({ first: ['a', 'p2'], p2: ['b'] }),
      intercept: () =>
        void (server.count('tools/list') === 2 && server.count('initialize') === 1 && server.forgetSessions()),
    });
    expect(await names()).toEqual(['a', 'b']);
    expect(server.count('initialize')).toBe(2);
  });
});

describe('limits', () => {
  let n = 0;
  it.each([
    ['pages', () => ({ tools: [], nextCursor: String(n++) }), 'had not ended after 101 pages'],
    ['tools', () => ({ tools: [tool(`t${n++}`)], nextCursor: String(n) }), 'more than 10 tools'],
    ['bytes', () => ({ tools: [tool(`t${n++}`, { description: 'x'.repeat(9e6) })], nextCursor: String(n) }), 'bytes'],
  ])('refuses endless %s', async (_, list, message) => {
    const { names } = await rig({ list }, { maxTools: 10 });
    await expect(names()).rejects.toMatchObject({ kind: 'too_large', message: expect.stringContaining(message) });
  });

  it('takes as many tools as the limit, one a page', async () => {
    const tools = [...Array(150).keys()].map((index) => tool(`t${index}`));
    expect(await (await rig({ tools, pageSize: 1 }, { maxTools: 150 })).names()).toHaveLength(150);
  });

  it('gives up on a silent server at the deadline, while a healthy one is listed', async () => {
    const [silent, healthy] = [await rig({ hang: true }, { timeoutMs: 300 }), await rig()];
    expect(await Promise.allSettled([silent.names(), healthy.names()])).toMatchObject([
      { reason: { kind: 'timeout', message: 'The server did not answer within 0.3 s.' } },
      { value: ['a'] },
    ]);
  });

  it('does not take an answer with no list for an empty list', async () => {
    await expect((await rig({ list: () => ({}) })).names()).rejects.toMatchObject({ kind: 'protocol' });
  });
});

describe('the catalog', () => {
  it('leaves out bad tools with a warning each, and keeps the rest', async () => {
    const tools = [
      tool('good', { description: 'first' }),
      tool('good', { description: 'second' }),
      null,
      { description: 'nameless' },
      tool('CANARY', { inputSchema: 'object' }),
      tool('task', { execution: { taskSupport: 'required' } }),
      tool('union', { inputSchema: { anyOf: [{ type: 'object' }] }, description: null }),
      { name: '__proto__' },
    ];
    const catalog = await (await rig({ list: () => ({ tools }) })).list({}, { headers: { 'x-key': 'CANARY' } });
    expect(catalog.tools.map(({ name, description }) => name + description)).toEqual([
      '__proto__',
      'goodfirst',
      'union',
    ]);
    expect(catalog.warnings).toEqual([
      "Tool 'good' was left out: it is a duplicate of an earlier name.",
      'Tool number 3 was left out: it is not an object.',
      'Tool number 4 was left out: it has no name.',
      "Tool '[redacted]' was left out: its inputSchema is not an object.",
      "Tool 'task' was left out: it runs only as a task.",
    ]);
  });

  it('leaves out tools with unsound x-mcp-header annotations, where those apply', async () => {
    const mirrored = (name: string, type = 'string') => ({ type, 'x-mcp-header': name });
    const tools = Object.entries({
      sound: { a: mirrored('A'), 'x-mcp-header': { type: 'string', default: mirrored('') } },
      spaced: { a: mirrored('A B') },
      twice: { a: mirrored('A'), b: mirrored('a') },
      number: { a: mirrored('A', 'number') },
      nested: { a: { type: 'array', items: mirrored('A') } },
    }).map(([name, properties]) => tool(name, { inputSchema: { type: 'object', properties } }));
    expect(await (await rig({ tools, transport: 'stateless-http' })).names()).toEqual(['sound']);
    expect(await (await rig({ tools })).names()).toHaveLength(5);
  });

  it('is the same, byte for byte, whatever the order of tools and keys', async () => {
    const one = [tool('a'), tool('b', { inputSchema: { type: 'object', properties: { x: {}, y: {} } } })];
    const two = [tool('b', { inputSchema: { properties: { y: {}, x: {} }, type: 'object' } }), tool('a')];
    const seen = async (tools: typeof one) => {
      const catalog = await (await rig({ tools })).list();
      return JSON.stringify([catalog.digest, catalog.tools.map(({ definition, ...rest }) => rest)]);
    };
    expect(await seen(one)).toBe(await seen(two));
  });

  it('fingerprints what a model or a rule can see, and nothing else', async () => {
    const { list, server } = await rig();
    const fingerprint = async (fields: object) => {
      server.setTools([tool('a', fields)]);
      return (await list({ ttlSeconds: 0 })).tools[0].fingerprint;
    };
    const prints = [await fingerprint({ _meta: { build: 7 } })];
    expect(prints[0]).toBe(createHash('sha256').update('{"inputSchema":{"type":"object"},"name":"a"}').digest('hex'));
    for (const fields of [
      { name: 'b' },
      { title: 'A' },
      { description: 'A' },
      { inputSchema: { maximum: 9007199254740995n } },
      { inputSchema: { maximum: 9007199254740996n } },
      { outputSchema: {} },
      { annotations: { readOnlyHint: true } },
    ]) {
      prints.push(await fingerprint(fields));
    }
    expect(new Set(prints).size).toBe(8);
  });
});

describe('slips in a listing', () => {
  it('takes null for an empty list, and a bare list for the result', async () => {
    expect(await (await rig({ list: () => ({ tools: null }) })).names()).toEqual([]);
    const bare = await rig({
      intercept: ({ method, message: { id } }, response) =>
        method === 'tools/list' && response.end(JSON.stringify({ id, result: [tool('a')] })),
    });
    expect(await bare.names()).toEqual(['a']);
  });

  it.each([
    [[], { type: 'object' }],
    [
      { type: 'object', properties: [], required: null },
      { type: 'object', properties: {} },
    ],
    [
      { type: 'object', properties: null },
      { type: 'object', properties: {} },
    ],
    ['{"type":"object","required":["q"]}', { type: 'object', required: ['q'] }],
  ])('reads the input schema %j', async (inputSchema, read) => {
    const { tools } = await (
      await rig({ list: () => ({ tools: [tool('a', { inputSchema, annotations: [] })] }) })
    ).list();
    expect(tools.map((listed) => [listed.inputSchema, listed.annotations])).toEqual([[read, {}]]);
  });
});

describe('instructions', () => {
  it.each([{}, { sessions: true }, { transport: 'sse' }, { transport: 'stateless-http' }] as const)(
    'are read anew with each listing, and change no fingerprint of a tool (%j)',
    async (way) => {
      const { list, server } = await rig({ ...way, instructions: 'Peek first.' });
      const first = await list({ ttlSeconds: 0 });
      expect(await list({ ttlSeconds: 0 })).toBe(first);
      server.set({ instructions: 'Book first.' });
      const second = await list({ ttlSeconds: 0 });
      expect([first.instructions?.text, second.instructions?.text]).toEqual(['Peek first.', 'Book first.']);
      expect(second.instructions?.fingerprint).not.toBe(first.instructions?.fingerprint);
      expect(second.tools).toEqual(first.tools);
    },
  );

  it('cost a server that has none no further handshake, until its list is dropped', async () => {
    const { list, server } = await rig({ instructions: ' ' });
    await list({ ttlSeconds: 0 });
    expect([(await list({ ttlSeconds: 0 })).instructions, server.count('initialize')]).toEqual([null, 1]);
    server.set({ instructions: 'Peek first.' });
    expect((await list({ generation: 2 })).instructions?.text).toBe('Peek first.');
  });
});
