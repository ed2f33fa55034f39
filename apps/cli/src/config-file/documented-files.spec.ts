import { readdirSync, readFileSync } from 'node:fs';
import { checkRule } from '@toolgate/decision';
import { parseUserFile } from '../user-file/parse-user-file';
import { checkConfig } from './check-config';
import { Variables } from './variables';

const DOCS = new URL('../../../../docs/', import.meta.url);
const SECTION = /^(providers|sources|issuers|rules|budgets|prices|webhooks|sinks|slack_channels):/m;

const files = readdirSync(DOCS)
  .filter((page) => page.endsWith('.md'))
  .flatMap((page) =>
    Array.from(
      readFileSync(new URL(page, DOCS), 'utf8').matchAll(/^( *)```yaml\n(.*?)^\1```/gms),
      ([, indent, text]) => ({
        page,
        text: text!.replace(new RegExp(`^${indent}`, 'gm'), ''),
      }),
    ),
  )
  .filter(({ text }) => SECTION.test(text));

it.each(files)('a config file in docs/$page is valid, and its conditions compile', ({ text }) => {
  const env = Object.fromEntries(Array.from(text.matchAll(/\$\{(\w+)\}/g), ([, name]) => [name, 'x'.repeat(32)]));
  const { rules = [] } = checkConfig(parseUserFile('toolgate.yaml', Buffer.from(text)), new Variables(env));
  expect(rules.flatMap(({ when }) => (when && checkRule(when)) || [])).toEqual([]);
});
