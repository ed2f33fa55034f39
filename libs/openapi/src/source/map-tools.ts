import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ApiTools } from '@toolgate/contracts';
import type { CatalogTool } from '@toolgate/discovery';
import { parseJson, type JsonObject } from '@toolgate/exact-json';

const SLICE_MS = 10;

/** Parses each tool and passes it to `map`. There may be thousands, so other work gets the thread in between. */
export async function mapTools<T>({ tools }: ApiTools, map: (tool: CatalogTool) => T): Promise<T[]> {
  const mapped: T[] = [];
  let sliceStart = performance.now();
  for (const { name, fingerprint, definition: text } of tools) {
    const definition = parseJson(text) as JsonObject & Pick<CatalogTool, 'description' | 'inputSchema' | 'annotations'>;
    const { description, inputSchema, annotations } = definition;
    mapped.push(map({ name, description, inputSchema, annotations, definition, fingerprint }));
    if (performance.now() - sliceStart < SLICE_MS) continue;
    await nextTurn();
    sliceStart = performance.now();
  }
  return mapped;
}
