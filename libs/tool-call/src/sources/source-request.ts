import type { CatalogTool } from '@toolgate/discovery';

export type ToolFilter = (tool: Pick<CatalogTool, 'name' | 'annotations'>) => boolean;

type SourceField = 'server_label' | 'server_url' | 'headers';

/** A list of tool names in a request. */
export interface NamedTools {
  /** Such as `tools[0].allowed_tools`. */
  readonly param: string;
  readonly names: readonly string[];
  /** Whether it may hold or switch off its tools, so that a name which selects nothing lets a tool run. */
  readonly restricts?: boolean;
}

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
  /** Equal for two requests whose `allows` select the same tools, so that one can reuse the other's list. */
  readonly allowsKey?: string;
  /** Whether its tools are offered only once a search has found them: `byTool`, else `all`, else as the source says. */
  readonly deferral?: { readonly all?: boolean; readonly byTool?: ReadonlyMap<string, boolean> };
  /** The calls that the request itself wants held, and who may release them. */
  readonly approval?: { readonly selects: ToolFilter; readonly audience: 'approver' | 'app' };
  /** The names that `allows` and `approval` were made from, to be checked against what the server lists. */
  readonly named?: readonly NamedTools[];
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
