import type { CatalogTool } from '@toolgate/discovery';

export type ToolFilter = (tool: Pick<CatalogTool, 'name' | 'annotations'>) => boolean;

type SourceField = 'server_label' | 'server_url' | 'headers';

/** A server as a request names it, whatever the API. It can narrow policy and never widen it. */
export interface SourceRequest {
  readonly label: string;
  /** Where the request names it, such as `tools[0]`. */
  readonly param: string;
  /** The API's names for the fields of an `mcp` entry, where they differ. */
  readonly fieldNames?: Readonly<Record<SourceField, string>>;
  readonly url?: string;
  readonly description?: string;
  readonly headers?: Readonly<Record<string, string>>;
  /** Absent: all that policy allows. */
  readonly allows?: ToolFilter;
  /** The calls that the request itself wants held, and who may release them. */
  readonly approval?: { readonly selects: ToolFilter; readonly audience: 'approver' | 'app' };
  readonly optional?: boolean;
  /** Go on without it, with a warning, if its address is not permitted. */
  readonly skipIfDenied?: boolean;
  /** Accept no older tool list than this. */
  readonly maxAgeSeconds?: number;
}

/** The path of one of the request's fields, for an error. */
export function fieldOf({ param, fieldNames }: SourceRequest, field: SourceField): string {
  return `${param}.${fieldNames?.[field] ?? field}`;
}
