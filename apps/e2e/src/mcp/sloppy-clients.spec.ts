import { eventually } from '@toolgate/testing';
import { describeEmbedded } from '../harness';
import { openScene, type SceneSetup } from '../harness/scene';
import { callText, LIST, postMcp, textOf } from './mcp.fixture';

const PEEK = callText('peek');
const JSON_TYPE = 'application/json';
const STREAM_TYPE = 'text/event-stream';

describeEmbedded('a client of /mcp that slips', (toolgate) => {
  async function open(setup: SceneSetup = {}) {
    const scene = await openScene(toolgate, setup);
    const post = (body: string | object, headers?: object, path = '/mcp/depot') =>
      postMcp(toolgate.gateways[0].url + path, scene.tenant.key, body, headers);
    return { ...scene, post };
  }

  it('gets its answer in a form that it accepts', async () => {
    const { post } = await open();
    const forms: [string | undefined, string][] = [
      [JSON_TYPE, JSON_TYPE],
      ['Application/JSON; charset=utf-8', JSON_TYPE],
      ['application/*', JSON_TYPE],
      ['application/json, text/plain, */*', JSON_TYPE],
      [undefined, JSON_TYPE],
      ['', JSON_TYPE],
      [STREAM_TYPE, STREAM_TYPE],
      ['application/json;q=0, */*', STREAM_TYPE],
    ];
    for (const [accept, type] of forms) {
      for (const body of [{ ...LIST, method: 'initialize' }, PEEK]) {
        const reply = await post(body, { accept });
        expect([accept, reply.status, reply.headers['content-type'].split(';')[0]]).toEqual([accept, 200, type]);
        expect(reply.body.result).toBeDefined();
      }
    }
  });

  it('is sent no stream if it takes only JSON, though the tool reports progress or is cancelled', async () => {
    const tools = [
      { name: 'peek', run: (_: unknown, { progress }: any) => progress({ progress: 1 }) },
      { name: 'slow', run: (_: unknown, call: any) => call.untilCancelled },
    ];
    const { post, server } = await open({ server: { tools } });
    const reply = await post(callText('peek', '{}', ',"_meta":{"progressToken":1}'), { accept: JSON_TYPE });
    expect(textOf(JSON.parse(reply.text).result)).toBe('peek ok');

    const slow = post(callText('slow'), { accept: JSON_TYPE });
    await eventually(() => expect(server.calls).toHaveLength(2));
    await post({ method: 'notifications/cancelled', params: { requestId: 1 } });
    expect(await slow).toMatchObject({ status: 202, text: '' });
  });

  it('may send odd headers and paths', async () => {
    const { post } = await open();
    const slips: [object, string?][] = [
      [{ 'content-type': 'application/json; charset=UTF-8' }],
      [{ 'content-type': 'text/plain;charset=UTF-8' }],
      [{ 'content-type': 'application/x-www-form-urlencoded' }],
      [{ 'content-type': 'application/json, application/json' }],
      [{ 'content-type': '' }],
      [{ 'content-type': undefined }],
      [{ 'mcp-session-id': 'from-another-server' }],
      [{ 'mcp-protocol-version': '' }],
      [{ 'mcp-protocol-version': '2025-06-18, 2025-06-18' }],
      [{ 'mcp-protocol-version': '2026-07-28' }],
      [{}, '/mcp/depot/'],
      [{}, '//mcp/depot?transport=http'],
    ];
    for (const [headers, path] of slips) {
      const { body } = await post(PEEK, headers, path);
      expect([headers, body.error ?? textOf(body.result)]).toEqual([headers, 'peek ok']);
    }
    expect((await post(LIST, {}, '/mcp/')).body.result.tools).toHaveLength(3);
  });

  it('may write the body in the charset that it names', async () => {
    const { post, server } = await open();
    const text = callText('peek', '{"city":"Zürich"}');
    const headers = { 'content-type': 'application/json; charset=ISO-8859-1' };
    for (const encoding of ['latin1', 'utf8'] as const) await post(Buffer.from(text, encoding), headers);
    await post(`\ufeff${text}`);
    expect(server.calls.map(({ args }) => args.city)).toEqual(['Zürich', 'Zürich', 'Zürich']);
  });

  it('may leave out most of a handshake, or name a revision that does not exist', async () => {
    const { post } = await open();
    const agreed = async (params: unknown, headers = {}) =>
      (await post({ id: 0, method: 'initialize', params }, headers)).body.result.protocolVersion;
    expect(await agreed(undefined)).toBe('2025-03-26');
    expect(await agreed({ protocolVersion: '2024-11-05', capabilities: [], clientInfo: { name: 'x' } })).toBe(
      '2024-11-05',
    );
    expect(await agreed({ protocolVersion: '2099-01-01' }, { 'mcp-protocol-version': '2099-01-01' })).toBe(
      '2025-11-25',
    );
    expect((await post({ id: null, method: 'notifications/initialized', params: null })).status).toBe(202);
    expect((await post({ id: 2, method: 'notifications/initialized' })).body).toEqual({
      jsonrpc: '2.0',
      id: 2,
      result: {},
    });
  });

  it('may write null for what it lacks, and add members of its own', async () => {
    const { post } = await open();
    for (const params of [null, [], { cursor: null, _meta: null }, { _meta: { progressToken: null } }]) {
      expect((await post({ ...LIST, params, sessionId: 'x' })).body.result.tools).toHaveLength(3);
    }
  });

  it('may give arguments as nothing or as a string, which rules still read', async () => {
    const { post, server } = await open({
      rules: [{ name: 'cap', tools: ['depot/book'], when: 'args.seats > 4', effect: 'deny' }],
    });
    const row = '{"row":9007199254740995}';
    for (const given of ['null', '[]', '""', JSON.stringify(row)]) await post(callText('peek', given));
    await post({ id: 1, method: 'tools/call', params: { name: 'peek' } });
    expect(server.calls.map(({ argumentsText }) => argumentsText)).toEqual(['{}', '{}', '{}', row, '{}']);

    for (const given of ['{"seats":9}', '{"seats":9,"seats":1}', '{"seats":1},"name":"purge"']) {
      const { result } = (await post(callText('book', JSON.stringify(given)))).body;
      expect(result._meta['toolgate/call'].decision).toBe('denied');
    }
    expect(server.calls).toHaveLength(5);
  });

  it('gets empty answers for what the endpoint does not offer', async () => {
    const { post } = await open();
    const ask = async (method: string, params?: object) => (await post({ ...LIST, method, params })).body;
    expect((await ask('resources/list')).result).toEqual({ resources: [] });
    expect((await ask('resources/templates/list')).result).toEqual({ resourceTemplates: [] });
    expect((await ask('prompts/list')).result).toEqual({ prompts: [] });
    expect((await ask('logging/setLevel', { level: 'debug' })).result).toEqual({});
    expect((await ask('resources/read', { uri: 'file:///a' })).error.code).toBe(-32002);
  });

  it('may probe with other methods', async () => {
    const { post } = await open();
    const replies = await Promise.all(['OPTIONS', 'HEAD'].map((method) => post('', { method })));
    expect(replies.map(({ status, headers }) => `${status} ${headers.allow}`)).toEqual(['204 POST', '405 POST']);
  });

  it('may send a batch, whose messages are served in order and each counted', async () => {
    const { post, server, logged } = await open({ settings: { limits: { requests_per_key_per_minute: 4 } } });
    const notice = '{"jsonrpc":"2.0","method":"notifications/initialized"}';
    const calls = ['peek', 'teleport', 'book', 'purge'].map((name, id) =>
      callText(name, '{"row":9007199254740995}').replace('"id":1', `"id":${id}`),
    );
    // Its size counts as one more request.
    const { body } = await post(`[${notice},${calls}]`.padEnd(100_000));
    expect(body.map(({ id, result, error }: any) => [id, error?.data.code ?? textOf(result)])).toEqual([
      [0, 'peek ok'],
      [1, 'invalid_request'],
      [2, 'book ok'],
      [3, 'rate_limited'],
    ]);
    expect(server.calls.map(({ argumentsText }) => argumentsText)).toEqual(Array(2).fill('{"row":9007199254740995}'));
    const log = await logged([{ tool: 'peek' }, { decision: 'denied' }, { tool: 'book' }]);
    expect(new Set(log.map(({ run_id }: any) => run_id)).size).toBe(3);
    expect((await post(`[${notice}]`)).status).toBe(202);
  });
});
