import { readdirSync } from 'node:fs';
import { describeInBothModes, type Toolgate } from '../harness';

interface Cases {
  default(toolgate: Toolgate): void;
  /** Whether the cases are worth running on a cluster too. */
  clustered?: boolean;
}

/** Every `*.cases.ts` here shares two Toolgates that have default settings. `CASES=NAME` picks files by name. */
const files = readdirSync(new URL('.', import.meta.url)).filter(
  (name) => name.endsWith('.cases.ts') && name.includes(process.env.CASES ?? ''),
);
const topics = await Promise.all(files.map(async (name) => [name, (await import(`./${name}`)) as Cases] as const));

describeInBothModes('with nothing configured', (toolgate, mode) => {
  for (const [name, cases] of topics) {
    if (mode === 'embedded' || cases.clustered) describe(name.replace('.cases.ts', ''), () => cases.default(toolgate));
  }
});
