import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { mcpTool, runSummary } from '@toolgate/client';
import { eventually, startMcpServer, startModel } from '@toolgate/testing';
import { embeddedSettings, runCommand, startEmbedded, type Embedded } from '../harness';
import { printedClient, printedKey, runPrintedCurl } from './welcome.fixture';

// These tests follow one data folder through its life, in order.
let toolgate: Embedded;
beforeAll(async () => void (toolgate = await startEmbedded()), 120_000);
afterAll(() => toolgate?.stop());

const server = () => toolgate.gateways[0];
const inFolder = (name: string) => join(toolgate.dataDir, name);
const askDesk = (content: string) => ({
  model: 'stand-in',
  messages: [{ role: 'user' as const, content }],
  tools: [mcpTool({ server_label: 'demo_desk' })],
});

it('prints the admin token, a key, the console and a curl that works, on a first start', async () => {
  expect(toolgate.logs()).toContain(`Admin token:  ${toolgate.admin.token}`);
  expect(toolgate.logs()).toContain(`Console:      ${toolgate.policies[0].url}/`);
  const reply = await runPrintedCurl(toolgate);
  expect(reply.choices[0].message.content).toMatch(/Scripted stand-in.*Ada Example/);
  const allowed = ['public', '127.0.0.0/8', '::1/128'];
  expect(await toolgate.admin.get('/tenants/default')).toMatchObject({ egress: allowed, inline_egress: allowed });
});

it('prints its progress and then the welcome, with no log line among them', () => {
  expect(toolgate.logs()).toMatch(/^Creating the database…\n\nToolgate is running\./);
  expect(toolgate.logs()).not.toContain('"plane":"policy"');
});

it('passes `toolgate health`, which fails where nothing runs', async () => {
  const elsewhere = await embeddedSettings(toolgate.dataDir);
  expect(await Promise.all([server().env, elsewhere].map((env) => runCommand(['health'], env)))).toMatchObject([
    { code: 0, stdout: 'Gateway: ready. Policy app: ready.\n' },
    { code: 1, stderr: expect.stringContaining('Gateway: not running.') },
  ]);
});

it('keeps the folder and its secrets from other users', () => {
  expect(statSync(toolgate.dataDir).mode & 0o777).toBe(0o700);
  expect(statSync(inFolder('secrets.json')).mode & 0o777).toBe(0o600);
});

it('streams a turn of several rounds from the stand-in', async () => {
  const stream = printedClient(toolgate).chat.completions.stream(askDesk('Look up ben@example.com and open a ticket'));
  expect(await stream.finalContent()).toMatch(/Ben Example.*ticket_1/);
});

it('refuses a second process on the folder, even while the first is paused', async () => {
  server().process.pause();
  try {
    for (const args of [['start'], ['secrets', 'rotate']]) {
      const second = await runCommand(args, await embeddedSettings(toolgate.dataDir));
      expect(second).toMatchObject({ code: 1, stderr: expect.stringMatching(/TOOLGATE_DATA_DIR: .* already in use/) });
    }
  } finally {
    server().process.resume();
  }
});

it('keeps the key, the log and a held refund through kill -9', async () => {
  const request = askDesk('Refund 4200 on pay_1001');
  const held = runSummary(await printedClient(toolgate).chat.completions.create(request))!;
  expect(held.status).toBe('awaiting_approval');
  const { data: calls } = await toolgate.admin.get('/tenants/default/calls');
  const printedBefore = toolgate.logs().length;

  await server().process.restart();

  for (const secret of [toolgate.admin.token, printedKey(toolgate)]) {
    expect(toolgate.logs().slice(printedBefore)).not.toContain(secret);
  }
  expect(calls).toHaveLength(4);
  expect((await toolgate.admin.get('/tenants/default/calls')).data).toEqual(calls);
  await toolgate.admin.post(`/tenants/default/approvals/${held.approvals[0]!.id}/decision`, { approve: true });
  const headers = { 'x-toolgate-run': held.run_id };
  const resumed = await printedClient(toolgate).chat.completions.create(request, { headers });
  expect(resumed.choices[0]!.message.content).toMatch(/refund_1.*"amount":4200/);
});

it("denies a refund past the demo's cap, and tells the approver of one that a ticket asked for", async () => {
  const { completions } = printedClient(toolgate).chat;
  expect((await completions.create(askDesk('Refund 11000 on pay_1001'))).choices[0]!.message.content).toContain(
    'in a day',
  );
  const held = runSummary(await completions.create(askDesk('Read ticket_77')))!;
  const { rules, origins } = await toolgate.admin.get(`/tenants/default/approvals/${held.approvals[0]!.id}`);
  expect(rules).toContainEqual(expect.objectContaining({ name: 'refund-asked-by-a-ticket' }));
  expect(origins[0]).toEqual({ path: 'payment_id', from: 'untrusted', tool: 'demo_desk/read_ticket' });
});

it('verifies its own export offline, and fails one that was edited', async () => {
  const files = { checkpoint: 'checkpoint', 'public-key': 'public-key', export: 'export?format=jsonl' };
  for (const [name, route] of Object.entries(files)) {
    const body = await toolgate.admin.get(`/tenants/default/audit/${route}`);
    writeFileSync(inFolder(name), typeof body === 'string' ? body : JSON.stringify(body));
  }
  const flags = ['--checkpoint', 'checkpoint', '--public-key', 'public-key'];
  const verify = (file: string) => runCommand(['audit', 'verify', file, ...flags], {}, toolgate.dataDir);
  const lines = readFileSync(inFolder('export'), 'utf8');
  writeFileSync(inFolder('resaved'), `\uFEFF${lines.replaceAll('\n', '\r\n')}`);
  writeFileSync(inFolder('edited'), lines.replace('ben@example.com', 'eve@example.com'));

  expect(await Promise.all(['export', 'resaved', 'edited', 'absent'].map(verify))).toMatchObject([
    { code: 0, stdout: expect.stringMatching(/^OK: Verified \d+ records/) },
    { code: 0 },
    { code: 1, stdout: expect.stringMatching(/^FAILED: Record \d+ was edited/) },
    { code: 2, stderr: expect.stringContaining('absent cannot be read') },
  ]);
});

it('rotates to a new generated key, and moves the demo off a port that was taken meanwhile', async () => {
  const storedKeys = () => JSON.parse(readFileSync(inFolder('secrets.json'), 'utf8')).secret_keys;
  const [oldKey] = storedKeys();
  const { url } = await toolgate.admin.get('/tenants/default/sources/demo_desk');
  expect(await server().process.stop('SIGINT')).toBe(0);

  expect(await runCommand(['secrets', 'rotate'], server().env)).toMatchObject({ code: 0 });
  expect(storedKeys()).toHaveLength(1);
  expect(storedKeys()).not.toContain(oldKey);

  const squatter = createServer().listen(Number(new URL(url).port), '127.0.0.1');
  await once(squatter, 'listening');
  await server()
    .process.start()
    .finally(() => squatter.close());
  expect((await runPrintedCurl(toolgate)).choices[0].message.content).toContain('Ada Example');
});

it('finishes a running call on SIGTERM, and puts a real provider in place of the stand-in', async () => {
  let release!: (text: string) => void;
  const mcp = await startMcpServer({ tools: [{ name: 'slow', run: () => new Promise((done) => (release = done)) }] });
  const model = await startModel({
    script: ({ tools, results }) =>
      tools.length > 0 && results.length === 0
        ? { calls: [{ name: tools[0]!, arguments: {} }] }
        : { text: `real ${results.join()}` },
  });
  try {
    const tenant = await toolgate.admin.createTenant({ modelUrl: model.url, sources: { work: { url: mcp.url } } });
    const request = { ...askDesk('Go'), tools: [mcpTool({ server_label: 'work' })] };
    const reply = tenant.openai(server()).chat.completions.stream(request).finalContent();
    await eventually(() => expect(mcp.calls).toHaveLength(1));
    const exit = server().process.stop();
    await eventually(async () => expect((await fetch(`${server().url}/readyz`).catch(() => null))?.ok).toBeFalsy());
    release('done');
    expect([await reply, await exit]).toEqual(['real done', 0]);

    Object.assign(server().env, { OPENAI_API_KEY: 'sk-from-env', OPENAI_BASE_URL: model.url });
    await server().process.start();
    expect(await tenant.calls()).toMatchObject([{ tool: 'slow', outcome: 'ok' }]);
    expect((await toolgate.admin.get('/tenants/default/providers')).data).toMatchObject([{ name: 'openai-env' }]);
    expect((await runPrintedCurl(toolgate)).choices[0].message.content).toMatch(/^real /);
    expect(model.requests.at(-1)!.headers.authorization).toBe('Bearer sk-from-env');
    expect(toolgate.logs()).not.toContain('sk-from-env');
  } finally {
    await Promise.all([mcp.stop(), model.stop()]);
  }
});
