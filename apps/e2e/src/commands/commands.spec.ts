import { describeApply } from './apply.cases';
import { describeConnecting } from './connecting.cases';
import { describeConnections } from './connections.cases';
import { describeImport } from './import.cases';
import { describeInspecting } from './inspecting.cases';
import { describeItems } from './items.cases';
import { Shell } from './shell.fixture';
import { describeSignIn } from './sign-in.cases';
import { describeSpending } from './spending.cases';

const shell = new Shell();
beforeAll(() => shell.open(), 120_000);
afterAll(() => shell.close());

describeConnecting(shell);
describeApply(shell);
describeImport(shell);
describeInspecting(shell);
describeSignIn(shell);
describeSpending(shell);
describeConnections(shell);
describeItems(shell);

it('ends in a process of its own as it does in the shared one, whichever way it exits', async () => {
  const { name } = await shell.toolgate.admin.createTenant();
  const servers = shell.write('no-address.json', { mcpServers: { empty: {} } });
  const cases: [number, string[]][] = [
    [0, ['export', '--tenant', name]],
    [1, ['import', servers, '--tenant', name]],
    [1, ['calls', '--tenant', 'absent']],
    [2, ['calls', '--limit', '0']],
  ];
  for (const [code, args] of cases) {
    const [own, shared] = await Promise.all([shell.runInNewProcess(args), shell.run(args)]);
    expect(own).toEqual({ ...shared, code });
    expect(shared.code).toBe(code);
  }
});
