import type { Toolgate } from '../harness';
import { message, PROVIDER_KEY, startProvider } from './provider.fixture';
import { FREE_DEPOT, openResponses, QUESTION } from './responses.fixture';

const REASONING = { id: 'rs_0', type: 'reasoning', summary: [], encrypted_content: 'gAAAA' };

export default function (toolgate: Toolgate): void {
  async function openRelay(
    answer = (_: unknown, index: number): any => ({ output: [message(`msg_${index}`, `a${index}`)] }),
  ) {
    const { requests, providers } = await startProvider('openai-responses', answer);
    const scene = await openResponses(toolgate, { providers });
    const post = (body: string, headers = {}) =>
      fetch(`${toolgate.gateways[0].url}/v1/responses`, {
        method: 'POST',
        headers: { authorization: `Bearer ${scene.tenant.key}`, ...headers },
        body,
      });
    return { ...scene, requests, post };
  }

  it('passes a request that stores nothing byte for byte, and masks the provider’s key', async () => {
    const { post, requests } = await openRelay(() => ({
      output: [{ type: 'novel_call', note: PROVIDER_KEY }],
      novel: 1,
    }));
    const sent = `{ "model": "m", "store": false, "top_logprobs": 2, "tools": [{"type": "novel"}], "input": [{"type": "novel", "n": 1.0}] }`;
    const text = await (await post(sent, { 'openai-beta': 'x=1', cookie: 'a=b' })).text();
    expect(requests).toMatchObject([{ path: '/v1/responses', text: sent, headers: { 'openai-beta': 'x=1' } }]);
    expect(requests[0]!.headers).toMatchObject({ authorization: `Bearer ${PROVIDER_KEY}` });
    expect(requests[0]!.headers.cookie).toBeUndefined();
    expect(JSON.parse(text)).toMatchObject({ id: 'resp_0', novel: 1, output: [{ type: 'novel_call' }] });
    expect(text).not.toContain(PROVIDER_KEY);
  });

  it.each([false, true])('stores the conversation itself, and not at the provider, with stream %s', async (stream) => {
    const output = [REASONING, message('msg_0', 'a0')];
    const { ask, client, requests } = await openRelay((_, index) => ({ store: false, output: index ? [] : output }));
    const first = await ask({ stream, tools: [] });
    expect(first).toMatchObject({ id: 'resp_0', store: true, output });
    expect(await client().retrieve('resp_0')).toMatchObject({ output_text: 'a0' });

    const second = await ask({ stream, tools: [], previous_response_id: first.id });
    expect(second).toMatchObject({ id: 'resp_1', previous_response_id: 'resp_0' });
    await ask({ tools: [], input: [QUESTION, ...output.map(({ id }) => ({ type: 'item_reference', id })), QUESTION] });
    for (const { body } of requests) {
      expect(body).toMatchObject({ store: false, include: ['reasoning.encrypted_content'] });
      expect(body).not.toHaveProperty('previous_response_id');
    }
    for (const { body } of requests.slice(1)) expect(body.input).toMatchObject([QUESTION, ...output, QUESTION]);
  });

  it('passes a refusal on, unless it is of a hint', async () => {
    const { ask, refusal, requests } = await openRelay(({ body }: any) => {
      const hint = { message: "Unsupported parameter: 'temperature'", code: 'unsupported_parameter' };
      const error = body.input === 'long' ? { message: 'Too long.' } : body.temperature && hint;
      return error ? { error: { status: 400, ...error } } : { output: [] };
    });
    expect((await refusal({ tools: [], input: 'long' })).message).toBe('400 Too long.');
    expect(requests).toHaveLength(1);
    const { toolgate: summary } = await ask({ tools: [], temperature: 0.5 });
    expect(summary.warnings).toEqual([expect.stringContaining("'temperature'")]);
  });

  it('goes on in a run when a later turn names a server, and back', async () => {
    const { ask, requests } = await openRelay();
    const first = await ask({ tools: [] });
    const second = await ask({ tools: [FREE_DEPOT], previous_response_id: first.id });
    await ask({ tools: [], previous_response_id: second.id });
    const said = requests[2]!.body.input.map(({ content }: any) => content[0].text ?? content);
    expect(said).toEqual(['Go on.', 'a0', 'Go on.', 'a1', 'Go on.']);
  });

  it('lets no other user, key name or tenant reach a response, and asks the provider for none', async () => {
    const { ask, refusal, client, tenant, requests } = await openRelay();
    const stranger = await openRelay();
    const { key } = await toolgate.admin.post(`${tenant.path}/keys`, { name: 'other' });
    await ask({ tools: [], user: 'ada' });
    const ways = [
      { previous_response_id: 'resp_0' },
      { input: [{ type: 'item_reference', id: 'msg_0' }] },
      { input: [{ id: 'msg_0' }] },
    ];
    for (const way of ways) {
      for (const other of [{ user: 'bob' }, { key }, { key: stranger.tenant.key }]) {
        expect(await refusal({ tools: [], user: 'ada', ...way, ...other })).toMatchObject({ status: 400 });
      }
    }
    await expect(client(key).retrieve('resp_0')).rejects.toMatchObject({ status: 404 });
    await expect(client(key).inputItems.list('resp_0')).rejects.toMatchObject({ status: 404 });
    await expect(client().retrieve('item msg_0')).rejects.toMatchObject({ status: 404 });
    await client().delete('resp_0');
    for (const way of ways) expect(await refusal({ tools: [], user: 'ada', ...way })).toMatchObject({ status: 400 });
    expect([requests.length, stranger.requests.length]).toEqual([1, 0]);
  });

  it('sends nothing that would keep or read state at the provider, or have it call an MCP server', async () => {
    const { ask, refusal, requests } = await openRelay();
    const server = { type: 'mcp', server_label: 'own', server_url: 'http://127.0.0.1:9/mcp' };
    const cases: [string, object][] = [
      ['background', { background: true }],
      ['conversation', { conversation: 'conv_1' }],
      ['input[0].tools', { input: [{ type: 'additional_tools', role: 'developer', tools: [server] }] }],
      ['input[0].tools', { input: [{ type: 'tool_search_output', call_id: 'c', tools: [server] }] }],
    ];
    for (const [param, fields] of cases) expect(await refusal({ tools: [], ...fields })).toMatchObject({ param });
    const pointer = { type: 'reasoning', id: 'rs_other', summary: [] };
    await ask({ tools: [], store: false, input: [QUESTION, pointer, message('msg_other', 'a'), QUESTION] });
    expect(requests).toHaveLength(1);
    expect(requests[0]!.text).not.toContain('_other');
  });
}
