import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../harness';

const SCHEMAS = [
  'libs/contracts/src/settings.ts',
  'apps/gateway/src/platform/settings.ts',
  'apps/policy/src/platform/settings.ts',
];
/** The command reads these itself. */
const OUTSIDE_SCHEMAS = ['TOOLGATE_DATA_DIR', 'OPENAI_API_KEY', 'OPENAI_BASE_URL'];
const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');

it('lists in docs/deployment.md every setting of both planes, and nothing else', () => {
  const settings = SCHEMAS.flatMap((path) => read(path).match(/(?<=^ {2})[A-Z_]+(?=:)/gm) ?? []);
  const firstCells = read('docs/deployment.md').match(/^\| `[A-Z].*?` \|/gm) ?? [];
  const listed = firstCells.flatMap((cell) => cell.match(/[A-Z_]+/g));
  expect(new Set(listed)).toEqual(new Set([...settings, ...OUTSIDE_SCHEMAS]));
});
