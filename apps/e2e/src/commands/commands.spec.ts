import { temporaryFolder } from '@toolgate/testing';
import { startEmbedded } from '../harness';
import { describeApply } from './apply.cases';
import { describeConnecting } from './connecting.cases';
import { describeImport } from './import.cases';
import { describeInspecting } from './inspecting.cases';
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
