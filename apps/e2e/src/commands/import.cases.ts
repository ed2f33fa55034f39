import { join } from 'node:path';
import { loadCommands } from '@toolgate/mcp-transport';
import { startMcpServer } from '@toolgate/testing';
import { stopping } from '../harness/scene';
import type { Shell } from './shell.fixture';

export function describeImport(shell: Shell): void {
  describe('import', () => {
    it('adds what it can, keeps what is there, and accounts for every entry', async () => {
      const [first, second] = [stopping(await startMcpServer({})), stopping(await startMcpServer({}))];
      const { admin } = shell.toolgate;
      const { name, path } = await admin.createTenant({
        sources: { kept: { url: first.url, headers: { 'X-Key': 'stored' } } },
      });
      const labels = async () => Object.keys((await admin.get(`${path}/config`)).sources);
      const file = shell.write('mcp.json', {
        mcpServers: {
          'Our CRM': { url: second.url, headers: { Authorization: 'Bearer ${env:CRM_TOKEN}' } },
          notes: { command: 'notes-server', args: ['--quiet'], env: { KEY: 'typed-secret' } },
          off: { url: second.url, disabled: true },
          broken: { url: `${first.url}/b`, headers: { 'X-Key': 'é' } },
        },
      });
      const run = (...args: string[]) => shell.run(['import', file, '--tenant', name, ...args], { CRM_TOKEN: 'crm-1' });

      const dry = await run('--dry-run');
      expect(dry.stdout).toMatch(
        /^added +Our CRM as Our_CRM: [^]*^skipped +off [^]*^failed +broken \(line 22\): headers/m,
      );
      expect(dry.stdout).toContain('command: notes-server');
      expect(dry.stdout).not.toMatch(/typed-secret|crm-1/);
      expect(await run('--commands-file', file)).toMatchObject({ code: 2, stderr: expect.stringContaining('exists') });
      expect(await labels()).toEqual(['kept']);

      expect((await run('--commands-file', 'commands.yaml')).code).toBe(1);
      expect((await labels()).sort()).toEqual(['Our_CRM', 'kept', 'notes']);
      expect(loadCommands(join(shell.folder.path, 'commands.yaml')).find('notes', name)).toMatchObject({
        args: ['--quiet'],
        env: { KEY: 'typed-secret' },
      });
      for (const label of ['kept', 'Our_CRM']) await admin.post(`${path}/sources/${label}/check`);
      expect(first.requests.at(-1)?.headers['x-key']).toBe('stored');
      expect(second.requests.at(-1)?.headers.authorization).toBe('Bearer crm-1');

      const { servers } = JSON.parse((await run('--json')).stdout);
      expect(servers.map(({ status }: { status: string }) => status)).toEqual([
        'present',
        'present',
        'skipped',
        'failed',
      ]);
    });

    it("keeps the tools that Codex's file disables out of reach", async () => {
      const server = stopping(await startMcpServer({ tools: [{ name: 'search' }, { name: 'delete_user' }] }));
      const { admin } = shell.toolgate;
      const { name, path } = await admin.createTenant();
      const lines = ['[mcp_servers.crm]', `url = "${server.url}"`, 'disabled_tools = ["delete_user", "delete_users"]'];
      const run = (...args: string[]) =>
        shell.run(['import', shell.write('config.toml', lines.join('\n')), '--tenant', name, ...args]);

      expect(await run()).toMatchObject({ code: 1, stdout: expect.stringContaining('add --force') });
      expect(await run('--force')).toMatchObject({
        code: 0,
        stdout: expect.stringContaining('Denied tools: delete_user,'),
      });
      const { data } = await admin.get(`${path}/sources/crm/tools`);
      expect(data.filter(({ visible }: { visible: boolean }) => visible)).toMatchObject([{ name: 'search' }]);
    });
  });
}
