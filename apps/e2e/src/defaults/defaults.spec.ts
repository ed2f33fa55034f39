import { readdirSync } from 'node:fs';
import { describeClustered, describeEmbedded, type Toolgate } from '../harness';

interface Cases {
  default(toolgate: Toolgate): void;
  /** Whether the cases are worth running on a cluster too. */
  clustered?: boolean;
}

/** Every `*.cases.ts` here shares two Toolgates that have default settings. `CASES=NAME` picks files by name. */
const files = readdirSync(new URL('.', import.meta.url)).filter(
  (name) => name.endsWith('.cases.ts') && name.includes(process.env.CASES ?? ''),
);
const topics: [string, Cases][] = [];
// One at a time, since Jest cannot link modules in parallel.
for (const name of files) topics.push([name.replace('.cases.ts', ''), await import(`./${name}`)]);

const run = (chosen: typeof topics) => (toolgate: Toolgate) => {
  for (const [name, cases] of chosen) describe(name, () => cases.default(toolgate));
};
const clustered = topics.filter(([, cases]) => cases.clustered);
describeEmbedded('with nothing configured', run(topics));
if (clustered.length > 0) describeClustered('with nothing configured', run(clustered));
