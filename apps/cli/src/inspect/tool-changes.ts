import type { AcceptedPins, Page, ToolChanges, UnacceptedTool } from '@toolgate/contracts';
import { connect, pathName, type RemoteOptions } from '../remote/connect';
import { fieldList, table } from '../terminal/layout';
import { printJson, printLines } from '../terminal/print';
import { printable } from '../terminal/printable';
import { DEFAULT_LIMIT, MAX_PAGE, type ListOptions } from './print-list';

/** Prints each unaccepted definition in full beside the accepted one. A table would cut off what is to be reviewed. */
export async function listToolChanges(label: string | undefined, options: ListOptions): Promise<void> {
  if (label === undefined) return countToolChanges(options);
  const { admin, path } = await connect(options);
  const { limit = DEFAULT_LIMIT, cursor } = options;
  const query = new URLSearchParams({ limit: String(Math.min(limit, MAX_PAGE)), ...(cursor && { cursor }) });
  const page = await admin.send<Page<UnacceptedTool>>('GET', `${path}/${routeOf(label)}/changes?${query.toString()}`);
  if (options.json) return printJson(page);
  if (page.data.length === 0) return console.error('Every tool that the source is known to list is accepted.');
  const blocks = page.data.map(({ kind, name, pin, personal, seen_at, fingerprint, previous, definition }) => {
    const subject = kind === 'instructions' ? { instructions: "the server's own" } : { tool: name };
    const accepted = previous?.definition;
    return fieldList({ ...subject, change: pin, personal, seen_at, fingerprint, accepted, definition });
  });
  printLines(blocks.flatMap((lines, index) => (index === 0 ? lines : ['', ...lines])));
  if (page.next_cursor) console.error(printable(`There are more: add --cursor ${page.next_cursor}`));
}

async function countToolChanges(options: RemoteOptions): Promise<void> {
  const { admin, path } = await connect(options);
  const { data } = await admin.send<ToolChanges>('GET', `${path}/tool-changes`);
  if (options.json) return printJson({ data });
  if (data.length === 0) return console.error('Every tool that a source is known to list is accepted.');
  printLines(
    table(data, {
      SOURCE: ({ source }) => source,
      CHANGES: ({ count }) => count,
      MEANWHILE: ({ pinned }) => (pinned ? 'hidden' : 'offered'),
    }),
  );
}

export async function acceptToolChanges(label: string, fingerprints: string[], options: RemoteOptions): Promise<void> {
  const { admin, path } = await connect(options);
  const answer = await admin.send<AcceptedPins>('POST', `${path}/${routeOf(label)}/accept`, { fingerprints });
  if (options.json) return printJson(answer);
  printLines(fingerprints.map((fingerprint) => `Accepted ${fingerprint}`));
}

function routeOf(label: string): string {
  return `sources/${pathName('A label', label)}`;
}
