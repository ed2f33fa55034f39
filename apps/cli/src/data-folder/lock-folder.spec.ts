import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder, type TemporaryFolder } from '@toolgate/testing';
import { lockFolder } from './lock-folder';

let folder: TemporaryFolder;
beforeEach(() => void (folder = temporaryFolder('lock')));
afterEach(() => folder.remove());

it('never gives a folder to two contenders that ask at once', async () => {
  const results = await Promise.all(Array.from({ length: 4 }, () => lockFolder(folder.path)));
  expect(results.filter(Boolean)).toHaveLength(1);
  expect(readdirSync(folder.path)).toHaveLength(1);
});

it('tells apart folders whose paths are too long for a socket and differ only at the end', async () => {
  const [first, second] = ['a', 'b'].map((name) => join(folder.path, 'long '.repeat(40), name)) as [string, string];
  for (const path of [first, second]) mkdirSync(path, { recursive: true });
  expect([await lockFolder(first), await lockFolder(second), await lockFolder(first)]).toEqual([true, true, false]);
});
