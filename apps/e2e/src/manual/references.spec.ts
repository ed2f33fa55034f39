import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ROOT } from '../harness';

const pagesIn = (folder: string) => readdirSync(join(ROOT, folder)).filter((name) => name.endsWith('.md'));
const docs = pagesIn('docs');
const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
const anchorsOf = (path: string) =>
  Array.from(read(path).matchAll(/^#+ (.*)/gm), ([, title]) =>
    title!
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

it.each([...pagesIn('.'), ...docs.map((name) => `docs/${name}`)])('%s links only to what exists', (page) => {
  const links = Array.from(read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g));
  const broken = links.filter(([, file, anchor]) => {
    const target = file ? join(dirname(page), file) : page;
    return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

it('lists every page in the index', () => {
  expect(docs.filter((name) => !read('docs/README.md').includes(`(${name})`))).toEqual(['README.md']);
});
