import type { JsonObject } from '@toolgate/exact-json';
import { connect, type RemoteOptions } from '../remote/connect';
import { printable } from '../terminal/printable';
import { printableYaml } from '../terminal/printable-yaml';
import { writeOutput } from '../terminal/write-output';
import { moveLargeDocuments } from './document-files';
import { mapValues } from './map-values';
import { literal } from './variables';

export type ExportOptions = RemoteOptions & { output?: string };

const HEADING = '# Secrets are left out, or shown as ***. `toolgate apply` keeps the stored ones.\n';

export async function exportConfig(options: ExportOptions): Promise<void> {
  const { admin, tenant, path } = await connect(options);
  const { version, ...sections } = await admin.send<JsonObject>('GET', `${path}/config`);
  await moveLargeDocuments(sections, options.output);
  const config = mapValues({ version, tenant, ...sections }, (value) =>
    typeof value === 'string' ? literal(value) : value,
  ) as JsonObject;
  const text =
    options.json || /\.jsonc?$/i.test(options.output ?? '')
      ? `${JSON.stringify(config, null, 2).replace(/[^\n]+/g, printable)}\n`
      : HEADING + printableYaml(config);
  await writeOutput([text], options.output);
}
