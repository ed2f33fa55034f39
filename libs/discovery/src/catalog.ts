import type { JsonObject } from '@toolgate/exact-json';
import type { ItemRequest } from '@toolgate/mcp-transport';

export interface CatalogTool {
  name: string;
  description: string;
  /** With its keys sorted. */
  inputSchema: JsonObject;
  outputSchema?: JsonObject;
  annotations: JsonObject;
  /** The whole definition, as the server gave it. */
  definition: JsonObject;
  /** SHA-256, in hex, of the canonical name, title, description, both schemas and annotations. */
  fingerprint: string;
  /** Set on what stands for a resource or a prompt in a guarded call. No catalog holds one. */
  request?: ItemRequest;
}

/** What a server says about the use of its tools. */
export interface CatalogInstructions {
  text: string;
  /** SHA-256, in hex, of the canonical `{ instructions }`. No tool can have the same. */
  fingerprint: string;
}

export interface Catalog {
  instructions: CatalogInstructions | null;
  /** Sorted by name. */
  tools: readonly CatalogTool[];
  /** One sentence for each tool that was left out. */
  warnings: readonly string[];
  digest: string;
}
