import { join } from 'node:path';
import { DIST } from '../harness';
import { followTutorial } from './tutorial.fixture';

it('prints what docs/tutorial.md shows, at each of its steps', async () => {
  await expect(followTutorial({ command: [process.execPath, join(DIST, 'toolgate.js')] })).resolves.toBeUndefined();
}, 300_000);
