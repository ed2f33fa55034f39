import { CommandError } from '../command-error';
import { connect, type RemoteOptions } from '../remote/connect';
import { printable } from '../terminal/printable';
import { writeOutput } from '../terminal/write-output';
import { filtersOf, type FilterOptions } from './calls';

export type DownloadOptions = RemoteOptions & FilterOptions & { output?: string; format?: string; after?: string };

/** Streams one of the routes under `audit/`. A file or pipe gets it unaltered, so that it verifies. */
export async function downloadAudit(route: string, options: DownloadOptions): Promise<void> {
  const { url, token, tenant, json, output, format, after, ...given } = options;
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries({ format, after, ...filtersOf(given) })) {
    if (value !== undefined) query.set(name, value);
  }
  const { admin, path } = await connect(options);
  await printDownload(await admin.request('GET', `${path}/audit/${route}?${query.toString()}`), output);
}

export function printDownload(response: Response, file?: string): Promise<void> {
  return writeOutput(textOf(response, file === undefined && process.stdout.isTTY), file);
}

async function* textOf({ body }: Response, forTerminal: boolean): AsyncGenerator<string> {
  let last = '\n';
  try {
    for await (last of body?.pipeThrough(new TextDecoderStream('utf-8', { ignoreBOM: true })) ?? []) {
      yield forTerminal ? last.replace(/[^\r\n]+|\r(?!\n)/g, printable) : last;
    }
  } catch {
    throw new CommandError('The connection to the policy app broke, so the download is incomplete.');
  }
  if (!last.endsWith('\n')) yield '\n';
}
