import { request } from './request';

/** Downloads with `fetch`, since a plain link cannot send the member's token. */
export async function download(path: string, name: string): Promise<void> {
  const href = URL.createObjectURL(await (await request('GET', path)).blob());
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
