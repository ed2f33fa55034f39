import { startGateway } from '@toolgate/gateway';
import { eventually, startMcpServer, startModel } from '@toolgate/testing';
import { startTestPolicy } from '../policy.fixture';
import { consent, startAuthorizationServer } from './authorization-server.fixture';

const running: (() => unknown)[] = [];
afterEach(async () => {
  for (const stop of running.splice(0).reverse()) await stop();
});

it('carries a grant through chat completions, from connecting to its expiry', async () => {
  const issuer = await startAuthorizationServer();
  let accepted = 'CANARY-access-1';
  const source = await startMcpServer({
    tools: [{ name: 'whoami', run: (_, call) => `you are ${call.headers.authorization}` }],
    intercept: ({ headers }, response) =>
      headers.authorization !== `Bearer ${accepted}` &&
      response.writeHead(401, { 'www-authenticate': `Bearer resource_metadata="${issuer.url}/resource"` }).end(),
  });
  issuer.script.resource = { resource: source.url };
  const model = await startModel({
    script: ({ round, results }) => (round === 0 ? { calls: [{ name: 'crm__whoami' }] } : { text: results.join() }),
  });
  running.push(
    issuer.stop,
    () => source.stop(),
    () => model.stop(),
  );
  const policy = await startTestPolicy();
  running.push(policy.close);
  const gateway = await startGateway({
    env: { TOOLGATE_GATEWAY_PORT: '0', TOOLGATE_LOG_LEVEL: 'silent' },
    plane: policy.plane,
  });
  running.push(() => gateway.close());

  const path = `/tenants/${await policy.tenant()}`;
  await policy.admin('PUT', `${path}/providers/mock`, { kind: 'openai', base_url: model.url, models: ['*'] });
  await policy.admin('PUT', `${path}/sources/crm`, { url: source.url, oauth: {} });
  const { key } = (await policy.admin('POST', `${path}/keys`, { name: 'app' })).body;
  const chat = async () => {
    const response = await fetch(`${gateway.url}/v1/chat/completions`, {
      method: 'POST',
      headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
      body: JSON.stringify({
        model: 'm',
        messages: [{ role: 'user', content: 'hi' }],
        tools: [{ type: 'mcp', server_label: 'crm' }],
      }),
    });
    const text = await response.text();
    expect(text).not.toContain('CANARY');
    return JSON.parse(text);
  };

  expect((await chat()).error).toMatchObject({
    code: 'oauth_required',
    message: expect.stringContaining('not connected'),
  });
  await fetch(await consent((await policy.admin('POST', `${path}/sources/crm/oauth/connect`)).body.authorization_url));
  await eventually(async () => expect((await chat()).toolgate.calls).toMatchObject([{ outcome: 'ok' }]));

  accepted = 'CANARY-access-2';
  expect((await chat()).toolgate.calls).toMatchObject([{ outcome: 'ok' }]);
  expect(source.calls.map(({ headers }) => headers.authorization)).toEqual([
    'Bearer CANARY-access-1',
    'Bearer CANARY-access-2',
  ]);

  accepted = 'none';
  issuer.refreshTokens.clear();
  const failed = await chat();
  expect(failed.choices[0].message.content).toContain('expired OAuth grant');
  await policy.admin('POST', `${path}/sources/crm/refresh`);
  await eventually(async () => expect((await chat()).error).toMatchObject({ code: 'oauth_required' }));
  expect(source.calls).toHaveLength(2);
});
