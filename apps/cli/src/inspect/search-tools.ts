import type { FoundTools } from '@toolgate/contracts';
import { connect, type RemoteOptions } from '../remote/connect';
import { table } from '../terminal/layout';
import { printJson, printLines } from '../terminal/print';
import { printable } from '../terminal/printable';

export interface SearchOptions extends RemoteOptions {
  limit?: string;
}

export async function searchTools(words: string[], options: SearchOptions): Promise<void> {
  const { admin, path } = await connect(options);
  const query = new URLSearchParams({ query: words.join(' '), ...(options.limit && { limit: options.limit }) });
  const found = await admin.send<FoundTools>('GET', `${path}/tools?${query.toString()}`);
  if (options.json) return printJson(found);
  for (const warning of found.warnings) console.error(printable(`Warning: ${warning}`));
  if (found.data.length === 0) return console.error('No visible tool matches.');
  printLines(
    table(found.data, {
      SOURCE: ({ source }) => source,
      TOOL: ({ name }) => name,
      DESCRIPTION: ({ description }) => description.replace(/\s+/g, ' '),
    }),
  );
}
