import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startMcpServer, startModel } from '@toolgate/testing';
import { ROOT } from '../harness';
import { stopping } from '../harness/scene';
import type { Shell } from './shell.fixture';

const SECRET = 'sk-0123456789';

export function describeApply(shell: Shell): void {
  const statusOf = async (tenant: string) => (await shell.toolgate.admin.request('GET', `/tenants/${tenant}`)).status;

  describe('apply and export', () => {
    it("creates the example's tenant, and then changes nothing", async () => {
      const [server, model] = [stopping(await startMcpServer({})), stopping(await startModel({ script: [] }))];
      const example = readFileSync(join(ROOT, 'examples/support-desk/toolgate.yaml'), 'utf8');
      const apply = ['apply', shell.write('desk.yaml', example.replace('http://127.0.0.1:8090/mcp', server.url))];
      const env = { OPENAI_BASE_URL: model.url, OPENAI_API_KEY: SECRET };

      expect(await shell.output([...apply, '--dry-run'], env)).toMatch(/^\+ tenant support\n[^]*\+ source desk\n/);
      expect(await statusOf('support')).toBe(404);
      const applied = await shell.output(apply, env);
      expect(applied).toContain('+ rule large-refunds\n');
      expect(applied).not.toContain(SECRET);
      expect(await shell.toolgate.admin.get('/tenants/support')).toMatchObject({ inline_egress: [] });
      expect(await shell.toolgate.admin.get('/tenants/support/sources/desk')).toMatchObject({ pin: true });
      expect(await shell.output(apply, env)).toBe("No changes: the tenant 'support' matches the file.\n");
    });

    it('takes an OpenAPI document from a file, as it is, and exports a large one to a file again', async () => {
      const { name, path } = await shell.toolgate.admin.createTenant();
      const document = `openapi: 3.1.0\nx-filler: ${'x'.repeat(600_000)}\npaths: { /a: { get: { summary: '\${NO} $\${NO}' } } }\n`;
      const api = { url: shell.toolgate.admin.url, openapi: { file: shell.write('api.yaml', document) } };
      await shell.output(['apply', shell.write('with-api.json', { tenant: name, sources: { api } })]);
      const [tool] = (await shell.toolgate.admin.get(`${path}/sources/api/tools`)).data;
      expect(tool.description).toBe('${NO} $${NO}');

      await shell.output(['export', '--tenant', name, '--output', 'saved.yaml']);
      expect(shell.read('saved.api.openapi.yaml') === document).toBe(true);
      const printed = shell.write('printed.yaml', await shell.output(['export', '--tenant', name]));
      for (const file of ['saved.yaml', printed]) expect(await shell.output(['apply', file])).toContain('No changes');
    });

    it("runs a file's tests without its secrets, and exits with 1 at the line of one that fails", async () => {
      const example = readFileSync(join(ROOT, 'examples/support-desk/toolgate.yaml'), 'utf8');
      const file = shell.write('tested.yaml', example.replace('max: 10000', 'max: 9000'));
      const stdout = expect.stringMatching(
        /FAIL {2}small refunds add up\n.*line \d+: .*repeat 5: [^]*2 passed, 1 failed/,
      );
      expect(await shell.run(['test', file])).toMatchObject({ code: 1, stdout });
    });

    it('shows a diff without secrets, and an export keeps them', async () => {
      const server = stopping(await startMcpServer({}));
      const { admin } = shell.toolgate;
      const { name, path } = await admin.createTenant({
        sources: { crm: { url: server.url, headers: { 'X-Key': 'first' } }, old: { command: 'old' } },
      });
      const crm = { url: `${server.url}?key=\${KEY}`, headers: { 'X-Key': '${KEY}' }, description: '$${HOME}\u009b' };
      const sources = { crm, zap: { url: `${server.url}/\${KEY}` } };
      const apply = ['apply', shell.write('diff.json', { tenant: 'overridden', sources }), '--tenant', name];
      const before = await admin.get(`${path}/config`);

      const diff = await shell.output([...apply, '--dry-run'], { KEY: SECRET });
      for (const line of ['~ source crm', '    headers: (a secret changes)', '+ source zap', '- source old']) {
        expect(diff.split('\n')).toContain(line);
      }
      expect(await admin.get(`${path}/config`)).toEqual(before);
      const json = await shell.output([...apply, '--json'], { KEY: SECRET });
      expect(JSON.parse(json)).toMatchObject({ tenant: name, dry_run: false, changes: { length: 3 } });
      expect(diff + json).not.toContain(SECRET);

      await admin.delete(`${path}/sources/zap`);
      for (const file of ['out.yaml', 'out.json']) {
        await shell.output(['export', '--tenant', name, '-o', file]);
        expect(shell.read(file)).not.toMatch(new RegExp(`${SECRET}|\u009b`));
        expect(await shell.output(['apply', file])).toContain('No changes');
      }
      await admin.post(`${path}/sources/crm/check`);
      expect(server.requests.at(-1)).toMatchObject({ path: `/mcp?key=${SECRET}`, headers: { 'x-key': SECRET } });
    });

    it("names the line of the server's refusal, and applies nothing", async () => {
      const { admin } = shell.toolgate;
      const { name, path } = await admin.createTenant({ sources: { kept: { command: 'kept' } } });
      const before = await admin.get(`${path}/config`);
      const faults = {
        'rules:\n  - name: r\n    tools: [a/b]\n    when: args.n >\n    effect: deny': 'line 6: rules[0].when: ',
        '  second:\n    command: x\n    redact:\n      - (': 'line 6: sources.second.redact[0]: ',
      };
      for (const [fault, message] of Object.entries(faults)) {
        const file = shell.write('bad.yaml', `sources:\n  first: { command: x }\n${fault}`);
        const stderr = expect.stringContaining(`toolgate: bad.yaml, ${message}`);
        expect(await shell.run(['apply', file, '--tenant', name])).toEqual({ code: 1, stdout: '', stderr });
      }
      expect((await shell.run(['apply', shell.write('empty.yaml', ''), '--tenant', name])).code).toBe(1);
      expect((await shell.run(['apply', 'missing.yaml', '--tenant', name])).code).toBe(2);
      expect(await admin.get(`${path}/config`)).toEqual(before);
    });

    it('refuses a misspelt tool unless forced, and then warns', async () => {
      const server = stopping(await startMcpServer({ tools: [{ name: 'refund' }] }));
      const { name } = await shell.toolgate.admin.createTenant({ sources: { desk: { url: server.url } } });
      const file = shell.write('slip.yaml', 'rules:\n  - name: r\n    effect: deny\n    tools: [desk/refnud]');
      const problem = "'desk/refnud' matches no known tool. Did you mean 'desk/refund'?";
      expect(await shell.run(['apply', file, '--tenant', name])).toMatchObject({
        code: 1,
        stderr: `toolgate: slip.yaml, line 4: rules[0].tools[0]: ${problem} To apply it as it is, add --force.\n`,
      });
      expect(await shell.run(['apply', file, '--tenant', name, '--force'])).toEqual({
        code: 0,
        stdout: expect.stringContaining('+ rule r\n'),
        stderr: `Warning: In the rule 'r', ${problem}\n`,
      });
    });

    it('creates no tenant for a faulty file, or for a member who is no admin', async () => {
      const server = stopping(await startMcpServer({}));
      const faults = {
        [`sources:\n  crm:\n    url: ${server.url}`]: /line 4: sources.crm.url: .*create_with/,
        'rules:\n  - { name: r, tools: [a/b], when: (, effect: deny }': /line 3: rules\[0\].when/,
        'sources:\n  crm: { pin: true }': /line 3: sources.crm.url: /,
        'sources:\n  crm: { command: x, hook_key: "***" }': /line 3: sources.crm.hook_key: /,
      };
      for (const [fault, message] of Object.entries(faults)) {
        expect((await shell.run(['apply', shell.write('new.yaml', `tenant: new\n${fault}`)])).stderr).toMatch(message);
      }
      const { token } = await shell.toolgate.admin.createMember('olga', '*', 'operator');
      const refused = await shell.run(['apply', shell.write('new.yaml', 'tenant: new\nrules: []'), '--token', token]);
      expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('role admin') });
      expect(await statusOf('new')).toBe(404);
    });
  });
}
