import { readFileSync } from 'node:fs';
import { configDocumentSchema, signInInputSchema } from '@toolgate/contracts';
import { parse } from 'yaml';

const filesIn = (page: string): object[] => {
  const text = readFileSync(new URL(`../../../../docs/${page}`, import.meta.url), 'utf8');
  return Array.from(text.matchAll(/^```yaml\n(.*?)^```/gms), ([, block]) => parse(block!));
};

test('each file in the docs on sign-in and identity providers is valid', () => {
  const files = [...filesIn('sign-in.md'), ...filesIn('identity-providers.md')];
  expect(files).toHaveLength(9);
  for (const file of files) {
    expect(('issuers' in file ? configDocumentSchema : signInInputSchema).safeParse(file).error).toBeUndefined();
  }
});
