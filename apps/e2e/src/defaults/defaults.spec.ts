import { importCases } from '@toolgate/testing';
import { describeClustered, describeEmbedded, type Toolgate } from '../harness';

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
const clustered = topics.filter(([, cases]) => cases.clustered);
describeEmbedded('with nothing configured', run(topics));
if (clustered.length > 0) describeClustered('with nothing configured', run(clustered));
