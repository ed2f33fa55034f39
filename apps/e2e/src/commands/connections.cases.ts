import { openStage } from '../user-credentials/stage.fixture';
import type { Shell } from './shell.fixture';

export function describeConnections(shell: Shell): void {
  it("lists and revokes users' connections", async () => {
    const { connect, tenant } = await openStage(shell.toolgate);
    const [ann] = await Promise.all([connect('ann'), connect('bob')]);
    const output = (...args: string[]) => shell.output(['connections', ...args, '--tenant', tenant.name]);
    expect(await output('--user', 'ann')).toMatch(
      new RegExp(`^SINCE .*\n.*${ann.id} +depot +connected +ann +key app\n$`),
    );
    expect(await output('revoke', ann.id)).toBe(`Revoked ${ann.id}\n`);
    expect(JSON.parse(await output('--source', 'depot', '--json')).data).toMatchObject([{ user: 'bob' }]);
  });
}
