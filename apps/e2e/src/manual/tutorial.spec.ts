import { builtCommand } from '../harness';
import { followTutorial } from './tutorial.fixture';

it('prints what docs/tutorial.md shows, at each of its steps', async () => {
  await expect(followTutorial({ command: builtCommand() })).resolves.toBeUndefined();
}, 300_000);
