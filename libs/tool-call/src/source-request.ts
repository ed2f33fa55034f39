import type { CatalogTool } from '@toolgate/discovery';

export type ToolFilter = (tool: Pick<CatalogTool, 'name' | 'annotations'>) => boolean;

/** A server as a request names it, whatever the API. It can narrow policy and never widen it. */
export interface SourceRequest {
  readonly label: string;
  /** Where the request names it, such as `tools[0]`. */
  readonly param: string;
  readonly url?: string;
  readonly description?: string;
  readonly headers?: Readonly<Record<string, string>>;
  /** Absent: all that policy allows. */
  readonly allows?: ToolFilter;
  /** The calls that the request itself wants held, and who may release them. */
  readonly approval?: { readonly selects: ToolFilter; readonly audience: 'approver' | 'app' };
  readonly optional?: boolean;
  /** Accept no older tool list than this. */
  readonly maxAgeSeconds?: number;
}
