import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../harness';

const SCHEMAS = ['libs/contracts/src/settings.ts', 'apps/gateway/src/settings.ts', 'apps/policy/src/core/settings.ts'];
const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');

it('lists every setting of both planes in docs/deployment.md', () => {
  const settings = SCHEMAS.flatMap((path) => read(path).match(/(?<=^ {2})[A-Z_]+(?=:)/gm) ?? []);
  const listed = read('docs/deployment.md')
    .match(/^\| `.*?` \|/gm)!
    .join();
  expect(settings).toContain('TOOLGATE_SECRET_KEY');
  expect(settings.filter((name) => !listed.includes(`\`${name}\``))).toEqual([]);
});
