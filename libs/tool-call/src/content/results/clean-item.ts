import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import type { ItemRequest } from '@toolgate/mcp-transport';
import { cleanAppMeta, isAppPage } from './app-meta';
import { cleanResult, type CleanOptions, type CleanResult } from './clean-result';
import { fence } from './fence';

/** The most that MCP allows in one answer. */
const MAX_COMPLETIONS = 100;

/** How one kind of result is taken apart into content blocks, and put together from the cleaned ones. */
interface Shape {
  readonly blocks: Json[];
  /** `cleaned` is in the order of `blocks`. If it was cut short, its last block says so. */
  readonly rebuild: (cleaned: JsonObject[], fenced: (block: JsonObject) => JsonObject[]) => JsonObject;
}

/** Cleans the answer to a request for a resource or a prompt as a tool's result is cleaned. `toMcp` keeps its shape. */
export function cleanItem(request: ItemRequest, result: JsonObject, options: CleanOptions): CleanResult {
  // The gateway's own words on a request that failed.
  if (result.isError === true) return cleanResult(result, options);
  const { blocks, rebuild } = shapeOf(request, result, options);
  // An app is a program, which no model reads and which cannot be cut or fenced.
  const isApp = request.method === 'resources/read' && isAppPage(request.name ?? '');
  const maxChars = isApp ? Number.MAX_SAFE_INTEGER : options.maxChars;
  const clean = cleanResult({ content: blocks }, { ...options, maxChars, untrusted: false });
  const fenced = <T extends { type?: unknown }>(parts: T[]): T[] =>
    options.untrusted && !isApp ? (fence(parts, options.label, clean.summary.digest) as T[]) : parts;
  return {
    ...clean,
    content: fenced(clean.content),
    toMcp: () => rebuild(clean.toMcp().content as JsonObject[], (block) => fenced([block])),
  };
}

function shapeOf({ method, name = '' }: ItemRequest, result: JsonObject, options: CleanOptions): Shape {
  if (method === 'resources/read') return contentsShape(name, objectsIn(result.contents), options);
  if (method === 'prompts/get') return promptShape(result);
  return method === 'completion/complete' ? completionShape(result.completion) : { blocks: [], rebuild: () => ({}) };
}

function contentsShape(uri: string, contents: JsonObject[], options: CleanOptions): Shape {
  return {
    blocks: contents.map((resource) => ({ type: 'resource', resource })),
    rebuild: (cleaned, fenced) => ({
      contents: cleaned.map((block, at): JsonObject => {
        // A note, on a part that is left out or cut.
        if (!isJsonObject(block.resource)) return { uri, mimeType: 'text/plain', text: block.text };
        const { text, uri: own } = block.resource;
        return {
          ...block.resource,
          uri: own || uri,
          text: text === undefined ? undefined : fenced({ type: 'text', text })[0]?.text,
          _meta: isAppPage(uri) ? cleanAppMeta(contents[at]?._meta, options) : undefined,
        };
      }),
    }),
  };
}

function promptShape({ description, messages: given }: JsonObject): Shape {
  // Some servers give a message a list of blocks, as model APIs do.
  const messages = objectsIn(given).flatMap(({ role, content = '' }) =>
    (Array.isArray(content) ? content : [content]).map((block) => ({ role, block })),
  );
  return {
    blocks: [typeof description === 'string' ? description : '', ...messages.map(({ block }) => block)],
    rebuild: ([first, ...cleaned], fenced) => ({
      description: first?.text || undefined,
      messages: cleaned.flatMap((block, at) =>
        fenced(block).map((content) => ({ role: messages[at]?.role === 'assistant' ? 'assistant' : 'user', content })),
      ),
    }),
  };
}

function completionShape(completion: Json | undefined): Shape {
  const { values, total, hasMore } = isJsonObject(completion) ? completion : ({} as JsonObject);
  const given = Array.isArray(values) ? values.filter((value) => typeof value === 'string') : [];
  const blocks = given.slice(0, MAX_COMPLETIONS);
  return {
    blocks,
    rebuild(cleaned) {
      // A value that cleaning has changed is of no use as an argument.
      const kept = blocks.filter((value, at) => cleaned[at]?.text === value);
      const count = kept.length === given.length && Number.isSafeInteger(total) ? total : undefined;
      return { completion: { values: kept, total: count, hasMore: hasMore === true || given.length > blocks.length } };
    },
  };
}

function objectsIn(list: Json | undefined): JsonObject[] {
  return (Array.isArray(list) ? list : [list]).filter(isJsonObject);
}
