import { call, rig, textOf } from './rig.fixture';

const answer = (id: unknown) => JSON.stringify({ id, result: { content: [{ type: 'text', text: 'done' }] } });

it.each([
  ['application/json', (id: unknown) => `event: message\ndata: ${answer(id)}\n\n`],
  ['text/event-stream', answer],
])('reads an answer whose body is not the %s that it is said to be', async (type, body) => {
  const { connection } = await rig({
    intercept: ({ method, message }, response) =>
      method === 'tools/call' && response.writeHead(200, { 'content-type': type }).end(body(message['id'])),
  });
  expect(await textOf(call(connection))).toBe('done');
});

it.each([400, 404, 500])('goes on when notifications/initialized draws a %i', async (status) => {
  const { connection } = await rig({
    intercept: ({ method }, response) => method === 'notifications/initialized' && response.writeHead(status).end(),
  });
  expect(await textOf(call(connection))).toBe('act ok');
});

it.each([{ protocolVersion: '1.0.0' }, {}, { protocolVersion: '2025-03-26', instructions: ['Be kind.'] }])(
  'takes an answer to initialize with %j',
  async (fields) => {
    const result = { capabilities: { tools: {} }, ...fields };
    const { connection } = await rig({
      intercept: ({ method, message }, response) =>
        method === 'initialize' && response.end(JSON.stringify({ id: message['id'], result })),
    });
    expect(await textOf(call(connection))).toBe('act ok');
  },
);

it.each(['[{"type":"text","text":"done"}]', '"done"', 'null'])('takes the result %s as content', async (raw) => {
  const { connection } = await rig({ tools: [{ name: 'act', run: () => ({ raw }) }] });
  expect((await call(connection)).result).toEqual({ content: JSON.parse(raw) });
});

it.each([200, 400])(
  'offers older revisions to a server that refuses with a %i, and remembers the one',
  async (status) => {
    const error = { code: -32602, message: 'Unsupported protocol version' };
    const { connections, target, connection, server } = await rig({
      sessions: true,
      protocolVersion: '2025-03-26',
      intercept: ({ method, params, message: { id } }, response) =>
        method === 'initialize' &&
        params['protocolVersion'] !== '2025-03-26' &&
        response.writeHead(status).end(JSON.stringify({ id, error })),
    });
    await call(connection);
    await call(connections.open(target, null));
    const offered = server.requests.flatMap(({ params }) => params['protocolVersion'] ?? []);
    expect(offered).toEqual(['2025-11-25', '2025-06-18', '2025-03-26', '2025-03-26']);
  },
);
