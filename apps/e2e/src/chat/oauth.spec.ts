import {
  cleanUpAfterEach,
  consent,
  eventually,
  startAuthorizationServer,
  startMcpServer,
  startModel,
} from '@toolgate/testing';
import { startEmbedded } from '../harness';

const afterTest = cleanUpAfterEach();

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
  const toolgate = await startEmbedded();
  for (const running of [issuer, source, model, toolgate]) afterTest(() => running.stop());
  const {
    admin,
    gateways: [gateway],
  } = toolgate;

  const path = '/tenants/acme';
  await admin.put(path, { egress: ['127.0.0.0/8'] });
  await admin.put(`${path}/providers/mock`, { kind: 'openai', base_url: model.url, models: ['*'] });
  await admin.put(`${path}/sources/crm`, { url: source.url, oauth: {} });
  const { key } = await admin.post(`${path}/keys`, { name: 'app' });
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
  const page = await fetch(await consent((await admin.post(`${path}/sources/crm/oauth/connect`)).authorization_url));
  await admin.post(`${path}/sources/crm/oauth/confirm`, JSON.parse(/^\{.*/m.exec(await page.text())![0]));
  await eventually(async () => expect((await chat()).toolgate.calls).toMatchObject([{ outcome: 'ok' }]));

  accepted = 'CANARY-access-2';
  expect((await chat()).toolgate.calls).toMatchObject([{ outcome: 'ok' }]);
  expect(source.calls.map(({ headers }) => headers.authorization)).toEqual([
    'Bearer CANARY-access-1',
    'Bearer CANARY-access-2',
  ]);

  // A tool is withdrawn while its call waits for a new token.
  accepted = 'CANARY-access-3';
  issuer.script.onToken = async () => {
    await admin.put(`${path}/rules`, { rules: [{ name: 'stop', tools: ['crm/*'], effect: 'deny' }] });
  };
  expect((await chat()).toolgate.calls).toMatchObject([{ outcome: 'not_run' }]);
  issuer.script.onToken = undefined;
  await admin.put(`${path}/rules`, { rules: [] });

  accepted = 'none';
  issuer.refreshTokens.clear();
  const failed = await chat();
  expect(failed.choices[0].message.content).toContain('expired OAuth grant');
  await admin.post(`${path}/sources/crm/refresh`);
  await eventually(async () => expect((await chat()).error).toMatchObject({ code: 'oauth_required' }));
  expect(source.calls).toHaveLength(2);
}, 120_000);
