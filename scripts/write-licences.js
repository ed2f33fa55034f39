import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Writes the name, version and licence of each npm package that one of these files belongs to. */
export function writeLicences(files, target) {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const sections = [...folders].sort().map((folder) => {
    const read = (name) => readFileSync(join(folder, name), 'utf8').trim();
    const { name, version, license } = JSON.parse(read('package.json'));
    const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
    return [`# ${name} ${version} (${license})`, ...texts.map(read)].join('\n\n');
  });
  writeFileSync(target, `${sections.join('\n\n\n')}\n`);
}
