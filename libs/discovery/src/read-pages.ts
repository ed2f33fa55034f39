import { hash } from 'node:crypto';
import { stringifyJson, type Json } from '@toolgate/exact-json';
import { McpFailure, type FailureKind, type Lister } from '@toolgate/mcp-transport';

const MAX_LIST_BYTES = 32 * 2 ** 20;
/** Pages that may come on top of one for each tool. */
const SPARE_PAGES = 100;

export interface Pages {
  entries: Json[];
  bytes: number;
  /** The shortest cache hint, if there was one. */
  hintMs: number | null;
  warnings: string[];
  /** The same whenever the server sent the same. */
  textDigest: string;
}

/** By each list's method: the field of a page that holds it, and what messages call an entry. */
const LISTS = {
  'tools/list': ['tools', 'tool'],
  'prompts/list': ['prompts', 'prompt'],
  'resources/list': ['resources', 'resource'],
  'resources/templates/list': ['resourceTemplates', 'template'],
} as const;

/** Reads a whole list, or fails: part of one is never passed off as all of it. */
export async function readPages(
  lister: Pick<Lister, 'page' | 'modern'>,
  maxEntries: number,
  method: keyof typeof LISTS = 'tools/list',
): Promise<Pages> {
  const [field, noun] = LISTS[method];
  const pages: Pages = { entries: [], bytes: 0, hintMs: null, warnings: [], textDigest: '' };
  const cursors = new Set<string>();
  // A server that ignores the cursor sends its page again. The repeats count for nothing.
  const earlier = new Set<string>();
  let cursor: string | undefined;
  for (;;) {
    const page = await lister.page(cursor).catch((error: unknown) => {
      // Revision 2026-07-28 makes the empty cursor a real one. Older servers mean "end" by it, and may refuse it.
      const refused = error instanceof McpFailure && (error.kind === 'rpc' || error.code === 400);
      if (cursor === '' && refused && !lister.modern) return null;
      throw error;
    });
    if (!page) return pages;
    const { nextCursor = null, ttlMs } = page;
    // Go writes an empty list as null.
    const listed = page[field] === null ? [] : page[field];
    if (!Array.isArray(listed)) throw failure('protocol', `The server's answer to ${method} has no list of ${noun}s.`);
    const texts: string[] = [];
    for (const entry of listed) {
      const text = stringifyJson(entry);
      texts.push(text);
      pages.bytes += text.length;
      if (!earlier.has(text)) pages.entries.push(entry);
      if (pages.entries.length > maxEntries) {
        const setting = noun === 'tool' ? ' (TOOLGATE_MAX_TOOLS_PER_SOURCE)' : '';
        throw failure('too_large', `The server lists more than ${maxEntries} ${noun}s${setting}.`);
      }
    }
    for (const text of texts) earlier.add(text);
    pages.textDigest = hash('sha256', pages.textDigest + texts.join());
    if (typeof ttlMs === 'number') pages.hintMs = Math.max(0, Math.min(ttlMs, pages.hintMs ?? Infinity));
    if (nextCursor !== null && typeof nextCursor !== 'string') {
      throw failure('protocol', "The server's nextCursor is not a string.");
    }
    pages.bytes += nextCursor?.length ?? 0;
    if (pages.bytes > MAX_LIST_BYTES) throw failure('too_large', `The ${noun} list is over ${MAX_LIST_BYTES} bytes.`);
    if (nextCursor === null) return pages;
    if (cursors.has(nextCursor)) {
      if (!cursors.has(''))
        pages.warnings.push(`The server repeated a page cursor, so its ${noun} list may be incomplete.`);
      return pages;
    }
    if (cursors.size >= pages.entries.length + SPARE_PAGES) {
      throw failure('too_large', `The ${noun} list had not ended after ${cursors.size + 1} pages.`);
    }
    cursors.add((cursor = nextCursor));
  }
}

function failure(kind: FailureKind, message: string): McpFailure {
  return new McpFailure(message, { kind, step: 'listing', delivery: 'not_sent' });
}
