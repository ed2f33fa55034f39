// Rewrites docs/openapi/ from what the built command serves.
import { writeFileSync } from 'node:fs';
import { startEmbedded } from '../harness';
import { servedDocuments } from './documents';

const toolgate = await startEmbedded();
try {
  for (const { file, served } of await servedDocuments(toolgate)) {
    writeFileSync(file, `${JSON.stringify(served, null, 2)}\n`);
    console.log(`Wrote ${file}`);
  }
} finally {
  await toolgate.stop();
}
