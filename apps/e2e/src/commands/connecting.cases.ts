import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { startMcpServer } from '@toolgate/testing';
import { cleanEnv, DIST } from '../harness';
import { stopping } from '../harness/scene';
import type { Shell } from './shell.fixture';

export function describeConnecting(shell: Shell): void {
  describe('finding the policy app', () => {
    it('takes the first of each list, and an option before a variable', async () => {
      const { url, token } = shell.toolgate.admin;
      const gateway = shell.toolgate.gateways[0].url;
      const listed = { TOOLGATE_POLICY_URL: `${url}/,${gateway}`, TOOLGATE_ADMIN_TOKEN: ` ${token}, old` };
      expect(await shell.output(['export'], listed)).toContain('tenant: default');
      const wrong = { TOOLGATE_POLICY_URL: gateway, TOOLGATE_ADMIN_TOKEN: 'old' };
      expect(await shell.output(['export', '--url', url, '--token', token], wrong)).toContain('demo_desk');
    });

    it('says in one line what is wrong', async () => {
      const [stopped, other] = [await startMcpServer({}), stopping(await startMcpServer({ status: 502 }))];
      await stopped.stop();
      const cases: [string[], object, number, string][] = [
        [['--url', stopped.url], {}, 1, 'does not answer (ECONNREFUSED)'],
        [['--url', other.url], {}, 1, "(HTTP 502) that is not the admin API's"],
        [['--url', shell.toolgate.gateways[0].url], {}, 1, 'Is it the policy app?'],
        [['--token', 'not-a-token'], {}, 1, 'refused the token from --token'],
        [['--token', 'not-a-token\nx'], {}, 2, '--token: must be printable'],
        [[], { TOOLGATE_DATA_DIR: 'elsewhere' }, 2, 'set TOOLGATE_ADMIN_TOKEN'],
        [['--url', 'no scheme'], {}, 2, '--url: must be an http'],
        [['--tenant', '..'], {}, 2, '--tenant: must be'],
        [['--tenant', 'absent'], {}, 1, 'absent'],
      ];
      for (const [args, env, code, message] of cases) {
        const result = await shell.run(['calls', ...args], { ...env });
        expect(result).toEqual({ code, stdout: '', stderr: expect.stringContaining(message) });
        expect(result.stderr).toMatch(/^toolgate: .*\n$/);
        expect(result.stderr).not.toContain('not-a-token');
      }
    });

    it.each([['export'], ['audit', 'export']])('is quiet when nothing reads %s', async (...args) => {
      const child = spawn(process.execPath, [join(DIST, 'toolgate.js'), ...args], { env: cleanEnv(shell.env) });
      child.stdout.destroy();
      expect(await Promise.all([text(child.stderr), once(child, 'exit')])).toEqual(['', [0, null]]);
    });
  });
}
