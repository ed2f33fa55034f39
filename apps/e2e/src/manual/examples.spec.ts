import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { startSupportDesk } from '@toolgate/support-desk';
import { eventually, freePort, startMcpServer, startTokenIssuer } from '@toolgate/testing';
import { printedKey } from '../command/welcome.fixture';
import { DIST, ROOT, runProgram, startEmbedded, type Toolgate } from '../harness';
import { openScene, stopping } from '../harness/scene';

let toolgate: Toolgate;
beforeAll(async () => void (toolgate = await startEmbedded()), 120_000);
afterAll(() => toolgate.stop());

/** A page's code blocks in one language, joined, with its example addresses replaced. */
function codeOf(page: string, language: string, addresses: Record<string, string> = {}): string {
  const blocks = readFileSync(join(ROOT, page), 'utf8').matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'));
  const all = {
    'http://127.0.0.1:8080': toolgate.gateways[0].url,
    'http://127.0.0.1:8081': toolgate.policies[0].url,
    "from 'toolgate'": `from '${pathToFileURL(join(DIST, 'client.js')).href}'`,
    ...addresses,
  };
  const code = Array.from(blocks, ([, block]) => block).join('\n');
  const local = Object.entries(all).reduce((text, [from, to]) => text.replaceAll(from, to), code);
  expect(local).not.toContain('https://');
  return local;
}

const runModule = (code: string, env: Record<string, string>) =>
  runProgram([process.execPath, '--input-type=module', '--eval', code], { env });

it('runs the examples of the gateway API', async () => {
  const desk = await startSupportDesk();
  stopping({ stop: desk.close });
  const wiki = stopping(await startMcpServer({ transport: 'sse', tools: [{ name: 'search' }] }));
  const billing = stopping(await startMcpServer({ tools: [{ name: 'search' }] }));
  const { tenant, model } = await openScene(toolgate, {
    sources: { billing: { url: billing.url } },
    script: ({ round, tools, results }) => {
      const wanted = tools.filter((name) => /lookup|search|time/.test(name));
      const calls = wanted.map((name) => ({ name, arguments: { email: 'ada@example.com' } }));
      return round === 0
        ? { calls }
        : { text: `Found ${results.map((result) => /team|09:00/.exec(result)).join('+')}.` };
    },
  });
  const code = codeOf('docs/gateway-api.md', 'js', {
    'https://desk.example.com/mcp': desk.url,
    'https://wiki.example.com/sse': wiki.url,
    'https://down.example.com/mcp': `http://127.0.0.1:${await freePort()}/mcp`,
  });
  const { stdout, stderr } = await runModule(code, { TOOLGATE_KEY: tenant.key, WIKI_KEY: 'wiki-secret' });
  expect(stderr).toBe('');
  expect(stdout).toMatch(
    /^Found team\..*outcome: 'ok'.*Found team\+09:00\.\nFound team\.completed\n424 Error retrieving.*'status'.*desk wiki billing\n$/s,
  );
  expect(wiki.calls[0]!.headers['x-api-key']).toBe('wiki-secret');
  expect(model.requests.map(({ tools }) => tools)).toContainEqual(['desk__lookup_customer_by_email']);
});

it("runs the README's example on the demo", async () => {
  const { stdout, stderr } = await runModule(codeOf('README.md', 'js'), { TOOLGATE_KEY: printedKey(toolgate) });
  expect([stdout, stderr]).toEqual([expect.stringContaining('Ada Example'), '']);
});

it('registers an issuer and presents its token', async () => {
  const issuer = stopping(await startTokenIssuer());
  const { tenant } = await openScene(toolgate);
  const script = codeOf('docs/verified-users.md', 'sh', {
    'https://login.example.com': issuer.url,
    'api://toolgate': issuer.settings.audience,
  });
  const tokens = { TOOLGATE_KEY: tenant.key, TOOLGATE_ADMIN_TOKEN: toolgate.admin.token };
  const env = { TENANT: tenant.name, ...tokens, USER_TOKEN: await issuer.sign(), no_proxy: '127.0.0.1' };
  const { code, stdout, stderr } = await runProgram(['sh', '-ec', script], { env });
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(/"name":"company".*"object":"list".*"object":"list"/s);
});

it('walks through the refund', async () => {
  const env = { TOOLGATE_KEY: printedKey(toolgate), TOOLGATE_ADMIN_TOKEN: toolgate.admin.token, no_proxy: '127.0.0.1' };
  const { code, stdout, stderr } = await runProgram(['sh', '-ec', codeOf('docs/runs.md', 'sh')], { env });
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(/awaiting_approval\n.*refund_1.*"approver":"finance"/s);
  await eventually(async () =>
    expect((await toolgate.admin.get('/tenants/default/calls?argument=pay_1001')).data).toMatchObject([
      { user: 'agent-7', arguments: { amount: 4200 }, rule: 'large-refunds', approver: 'finance', outcome: 'ok' },
    ]),
  );
});
