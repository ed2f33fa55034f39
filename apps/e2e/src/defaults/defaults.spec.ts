import { importCases } from '@toolgate/testing';
import { describeEmbedded, describeInBothModes, type Toolgate } from '../harness';

interface Cases {
  default(toolgate: Toolgate): void;
  /** Whether the cases are worth running on a cluster too. */
  clustered?: boolean;
}

/** Every `*.cases.ts` here shares two Toolgates that have default settings. */
const topics = await importCases<Cases>(new URL('.', import.meta.url));

const run = (chosen: typeof topics) => (toolgate: Toolgate) => {
  for (const [name, cases] of chosen) describe(name, () => cases.default(toolgate));
};
const embedded = topics.filter(([, cases]) => !cases.clustered);
const clustered = topics.filter(([, cases]) => cases.clustered);
if (embedded.length > 0) describeEmbedded('with nothing configured', run(embedded));
if (clustered.length > 0) describeInBothModes('with nothing configured', run(clustered));
