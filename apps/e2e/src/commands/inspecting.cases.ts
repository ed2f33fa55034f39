import { startMcpServer } from '@toolgate/testing';
import { calling, openScene, stopping, thenEcho } from '../harness/scene';
import type { Shell } from './shell.fixture';

const ARGUMENTS = '{"order":12345678901234567891,"note":"\\u001b[2J\u009b\u202e"}';
const UNPRINTABLE = /(?!\n)[\p{Cc}\p{Cf}]/u;

export function describeInspecting(shell: Shell): void {
  it('searches tools, and prints their text safely', async () => {
    const tools = [{ name: 'book', description: 'Reserves\na shelf.\u001b[2J' }, { name: 'peek' }];
    const { tenant } = await openScene(shell.toolgate, { server: { tools } });
    const found = await shell.output(['tools', 'reserve', 'shelves', '--tenant', tenant.name]);
    expect(found).toMatch(/^SOURCE +TOOL +DESCRIPTION\ndepot +book +Reserves a shelf\..*\n$/);
    expect(found).not.toMatch(UNPRINTABLE);
  });

  describe('calls and approvals', () => {
    it('shows held calls exactly and safely, decides them, and finds them in the log', async () => {
      const { ask, tenant, logged } = await openScene(shell.toolgate, {
        rules: [{ name: 'hold', tools: ['depot/book'], effect: 'approve' }],
        script: thenEcho(calling('depot__book', ARGUMENTS)),
      });
      const [first] = (await ask({ user: 'ann' })).toolgate.approvals;
      const [second] = (await ask({ user: 'bob & \u202eco' })).toolgate.approvals;
      const { token } = await shell.toolgate.admin.createMember('pat', tenant.name, 'approver');
      const output = async (...args: string[]) => {
        const text = await shell.output([...args, '--tenant', tenant.name]);
        expect(text).not.toMatch(UNPRINTABLE);
        return text;
      };

      const list = await output('approvals', '--token', token);
      expect(list).toMatch(new RegExp(`^HELD .*\n.*${second.id} .*\n.*${first.id} +pending +depot/book +ann +hold `));
      expect(await output('approvals', 'show', first.id)).toMatch(/^arguments .*12345678901234567891.*\\u009b\\u202e/m);
      expect(await output('approvals', '--token', token, 'approve', first.id)).toContain('is approved');
      const rejected = await output('approvals', 'reject', second.id, '--reason', 'Too much.', '--json');
      expect(JSON.parse(rejected)).toMatchObject({ status: 'rejected', arguments: { note: '\x1b[2J\u009b\u202e' } });
      expect((await shell.run(['approvals', 'approve', second.id, '--tenant', tenant.name])).code).toBe(1);
      await logged([{ approver: 'pat' }, { approval_reason: 'Too much.' }]);

      const found = await output('calls', '--user', 'bob & \u202eco', '--from', '2020-01-01', '--json');
      expect(found).toContain('"order":12345678901234567891');
      expect(JSON.parse(found).data).toMatchObject([{ id: second.call_id }]);
      const page = await shell.run(['calls', '--limit', '1', '--tenant', tenant.name]);
      expect(page.stdout).toMatch(/^TIME .*\n.* rejected +not_run .*\n$/);
      expect(await output('calls', '--cursor', page.stderr.trim().split(' ').at(-1)!)).toContain(first.call_id);
      expect(await output('calls', first.call_id)).toMatch(/^approver +pat\n[^]* approval +approved/m);
    });

    it('lists a call whose arguments are nested as deeply as a gateway allows', async () => {
      const nested = `{"a":${'['.repeat(127)}12345678901234567891${']'.repeat(127)}}`;
      const { ask, tenant, logged } = await openScene(shell.toolgate, {
        script: thenEcho(calling('depot__peek', nested)),
      });
      await ask();
      await logged([{ decision: 'allowed' }]);
      expect(await shell.output(['calls', '--json', '--tenant', tenant.name])).toContain(nested);
    });

    it.each([
      [['calls', '--decision', 'maybe'], '--decision: '],
      [['calls', '--to', 'yesterday'], '--to: must be a day'],
      [['calls', '--limit', '0'], 'above 0'],
      [['calls', 'call_1', '--user', 'ann'], 'not both'],
      [['approvals', 'aprove', 'apr_1'], 'too many arguments'],
    ])('exits 2 for %j', async (args, message) => {
      expect(await shell.run(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
    });
  });

  describe('sources check', () => {
    it('names the step that fails', async () => {
      const start = async (script: object) => ({ url: stopping(await startMcpServer(script)).url });
      const [good, stopped] = [await start({ tools: [{ name: 'peek' }] }), await startMcpServer({})];
      const failing = {
        address: { url: stopped.url },
        tls: { url: good.url.replace('http:', 'https:') },
        auth: await start({ status: 401 }),
        handshake: await start({ status: 404 }),
        listing: await start({ list: () => ({ tools: 'none' }) }),
      };
      await stopped.stop();
      const { name } = await shell.toolgate.admin.createTenant({ sources: { good, ...failing } });
      const check = (...args: string[]) => shell.run(['sources', 'check', ...args, '--tenant', name]);
      for (const step of Object.keys(failing)) {
        expect(await check(step)).toMatchObject({ code: 1, stdout: expect.stringContaining(`FAILED at ${step}: `) });
      }
      const passed = await check('good', '--json');
      expect([passed.code, JSON.parse(passed.stdout)]).toMatchObject([0, { ok: true, tools: 1 }]);
    });
  });

  describe('sources changes and accept', () => {
    it('show a changed tool beside the accepted one, accept it, and show new instructions', async () => {
      const server = stopping(await startMcpServer({ tools: [{ name: 'peek', description: 'Peeks.' }] }));
      const { admin } = shell.toolgate;
      const { name, path } = await admin.createTenant({ sources: { depot: { url: server.url } } });
      await admin.get(`${path}/sources/depot/tools`);
      server.setTools([{ name: 'peek', description: 'Pokes.' }]);
      const [{ fingerprint }] = (await admin.get(`${path}/sources/depot/tools`)).data;

      const shown = await shell.output(['sources', 'changes', 'depot', '--tenant', name]);
      expect(shown).toMatch(new RegExp(`${fingerprint}\\naccepted .*Peeks.*\\ndefinition .*Pokes`));
      await shell.output(['sources', 'accept', 'depot', fingerprint, '--tenant', name]);
      expect((await admin.get(`${path}/sources/depot/changes`)).data).toEqual([]);

      server.set({ instructions: 'Poke first.' });
      await admin.get(`${path}/sources/depot/tools`);
      const instructions = await shell.output(['sources', 'changes', 'depot', '--tenant', name]);
      expect(instructions).toMatch(/^instructions .*\nchange +new\n.*definition .*Poke first/s);
    });
  });

  describe('audit', () => {
    it('downloads what verify needs', async () => {
      await shell.output(['audit', 'public-key', '-o', 'key.json']);
      shell.write('checkpoint.json', await shell.output(['audit', 'checkpoint', '--json']));
      shell.write('audit.jsonl', await shell.output(['audit', 'export']));
      const verify = ['audit', 'verify', 'audit.jsonl', '--checkpoint', 'checkpoint.json', '--public-key', 'key.json'];
      expect(await shell.output(verify)).toMatch(/^OK/);
      expect(await shell.output(['audit', 'export', '--format', 'csv'])).toMatch(/^\W*seq\W/);
    });
  });
}
