import { eventually } from '@toolgate/testing';
import { openScene } from '../harness/scene';
import type { Shell } from './shell.fixture';

export function describeSpending(shell: Shell): void {
  it('applies budgets and prices, and shows usage and what is spent', async () => {
    const { tenant, ask } = await openScene(shell.toolgate);
    const output = (...args: string[]) => shell.output([...args, '--tenant', tenant.name]);
    const file =
      'budgets:\n  daily: { per: user, period: day, max_usd: 1 }\nprices:\n  own: { models: ["*"], input: 1000, output: 5000 }\n';
    expect(await output('apply', shell.write('spending.yaml', file))).toMatch(/\+ budget daily[^]*\+ price own/);
    const { toolgate } = await ask({ user: 'ann' });
    await eventually(async () =>
      expect(await output('usage', '--group-by', 'user,model')).toMatch(
        /^USER +MODEL +REQUESTS.*\nann +scripted +2 +20 +0 +4 +0 +\$0\.040000/,
      ),
    );
    expect(await output('usage', '--csv')).toMatch(/^\uFEFFkey,requests,.*\r\n"app",2,20,4,/);
    expect((await output('usage', toolgate.run_id)).match(/model +scripted/g)).toHaveLength(2);
    expect(await output('budgets')).toMatch(/\ndaily +user +ann +4% +24 +\$0\.040000 of \$1\.00 /);
  });
}
