import { temporaryFolder } from '@toolgate/testing';
import { startEmbedded } from '../harness';
import { describeApply } from './apply.fixture';
import { describeConnecting } from './connecting.fixture';
import { describeImport } from './import.fixture';
import { describeInspecting } from './inspecting.fixture';
import { Shell } from './shell.fixture';

const shell = new Shell();

beforeAll(async () => {
  shell.folder = temporaryFolder('commands');
  shell.toolgate = await startEmbedded();
}, 120_000);

afterAll(async () => {
  await shell.toolgate.stop();
  await shell.folder.remove();
});

describeConnecting(shell);
describeApply(shell);
describeImport(shell);
describeInspecting(shell);
