import { randomBytes } from 'node:crypto';
import {
  CLIENT_SECRET,
  eventually,
  startAuthorizationServer,
  startMockSlack,
  startOutboundProxy,
  startSinkReceiver,
  startTokenIssuer,
  type OutboundProxy,
} from '@toolgate/testing';
import { startEmbedded, type Embedded } from '../harness';
import { openScene, stopping } from '../harness/scene';

const PASSWORD = 'CANARY-proxy-password';
let proxy: OutboundProxy;
let toolgate: Embedded;

beforeAll(async () => {
  proxy = await startOutboundProxy();
  const TOOLGATE_PROXY_URL = `http://ann:${PASSWORD}@127.0.0.1:${proxy.port}`;
  toolgate = await startEmbedded({ env: { TOOLGATE_PROXY_URL, TOOLGATE_LOG_LEVEL: 'debug' } });
}, 120_000);
afterAll(() => Promise.all([toolgate.stop(), proxy.stop()]));

const wasTunnelled = (url: string) => proxy.asked.some(({ target }) => target === new URL(url).host);

it('sends all outbound traffic through TOOLGATE_PROXY_URL, but not the traffic between the planes', async () => {
  const [issuer, oauth, slack, hook, sink] = await Promise.all([
    startTokenIssuer().then(stopping),
    startAuthorizationServer().then(stopping),
    startMockSlack().then(stopping),
    startSinkReceiver().then(stopping),
    startSinkReceiver().then(stopping),
  ]);
  const { admin } = toolgate;
  const { tenant, model, server, ask } = await openScene(toolgate, {
    rules: [{ name: 'hold', tools: ['depot/peek'], effect: 'approve' }],
  });
  await admin.put(`${tenant.path}/issuers/staff`, issuer.settings);
  await admin.put(`${tenant.path}/webhooks/desk`, { url: hook.url, secret: randomBytes(32).toString('base64') });
  await admin.put(`${tenant.path}/sinks/siem`, { kind: 'http', url: sink.url });
  await admin.put(`${tenant.path}/slack-channels/ops`, slack.settings);
  await admin.put(`${tenant.path}/sources/crm`, {
    url: `${oauth.url}/mcp`,
    oauth: { grant_type: 'client_credentials', client_id: 'app', client_secret: CLIENT_SECRET },
  });

  expect((await ask({ key: await issuer.sign() })).toolgate.status).toBe('awaiting_approval');
  await ask({ tools: [{ type: 'mcp', server_label: 'crm' }] }).catch(() => {});
  await admin.post(`${tenant.path}/playground`, { key: tenant.key, model: 'scripted', prompt: 'Hello' });
  await eventually(() => {
    for (const arrived of [oauth.tokenRequests, hook.kept, sink.kept, slack.messages]) expect(arrived).not.toEqual([]);
  });

  const outside = [model.url, server.url, issuer.url, oauth.url, hook.url, sink.url, slack.settings.api_url];
  expect(outside.filter((url) => !wasTunnelled(url))).toEqual([]);
  expect(wasTunnelled(toolgate.gateways[0].url)).toBe(false);
  expect(new Set(proxy.asked.map(({ credentials }) => credentials))).toEqual(new Set([`ann:${PASSWORD}`]));
  expect(JSON.stringify([model.requests, hook.kept, sink.kept])).not.toMatch(/proxy/i);
});

it('tells the app that the proxy refused, and shows its credentials nowhere', async () => {
  const { model, refusal } = await openScene(toolgate);
  proxy.refuse = (target) => (target === new URL(model.url).host ? 407 : undefined);
  const { status, message } = await refusal();
  expect([status, message]).toEqual([
    502,
    expect.stringContaining(`the proxy 127.0.0.1:${proxy.port}, which answered`),
  ]);
  expect(await toolgate.gateways[0].process.stop()).toBe(0);
  for (const secret of [PASSWORD, btoa(`ann:${PASSWORD}`)]) expect(message + toolgate.logs()).not.toContain(secret);
});
