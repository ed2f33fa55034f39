import { readdirSync } from 'node:fs';

/** The `*.cases.ts` files under a folder, by path. `CASES=TEXT` picks those whose path has that text. */
export async function importCases<Cases>(folder: URL): Promise<[name: string, Cases][]> {
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.cases.ts') && path.includes(process.env.CASES ?? ''))
    .sort();
  const found: [string, Cases][] = [];
  // One at a time, since Jest cannot link modules in parallel.
  for (const path of paths)
    found.push([path.replace('.cases.ts', ''), (await import(folder.pathname + path)) as Cases]);
  return found;
}
