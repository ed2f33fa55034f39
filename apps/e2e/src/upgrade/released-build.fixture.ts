import { cpSync, existsSync, mkdirSync, mkdtempSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from '@toolgate/testing';
import { nodeCommand, ROOT, runProgram } from '../harness';

/** The commit of the last release. */
const RELEASE = '4950967';

const BUNDLE = `const { bundle } = await import('./scripts/bundle.js');
await bundle({ toolgate: 'apps/cli/src/main.ts' }, process.cwd() + '/dist');`;

/** Builds the release from the repository's history, on today's packages and with no console. Gives its command. */
export async function releasedCommand(): Promise<string[]> {
  const folder = join(ROOT, 'node_modules/.cache', `release-${RELEASE}`);
  if (!existsSync(folder)) {
    // esbuild applies no tsconfig paths to a file under node_modules, so the source goes elsewhere.
    const source = temporaryFolder('release');
    await build(source.path);
    mkdirSync(join(folder, '..'), { recursive: true });
    const draft = mkdtempSync(folder);
    for (const name of ['dist', 'package.json'])
      cpSync(join(source.path, name), join(draft, name), { recursive: true });
    renameSync(draft, folder);
    await source.remove();
  }
  return [...nodeCommand(), join(folder, 'dist/toolgate.js')];
}

async function build(folder: string): Promise<void> {
  const archive = join(folder, 'release.tar');
  const lacking = `The upgrade test needs commit ${RELEASE} in this clone's history. Run \`git fetch --unshallow\`.`;
  await run(['git', 'archive', '--output', archive, RELEASE], ROOT, lacking);
  await run(['tar', '-xf', archive], folder);
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  await run([process.execPath, 'scripts/prisma.js', 'generate'], folder);
  await run([...nodeCommand(), '--input-type=module', '--eval', BUNDLE], folder);
}

async function run(command: string[], cwd: string, problem = `Commit ${RELEASE} did not build.`): Promise<void> {
  const { code, stderr } = await runProgram(command, { cwd });
  if (code !== 0) throw new Error(`${problem}\n${stderr}`);
}
