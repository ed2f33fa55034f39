import type { SourcePolicy } from '@toolgate/contracts';
import type { Catalog, Freshness } from '@toolgate/discovery';
import type { Connection, Target } from '@toolgate/mcp-transport';
import type { ToolRuntime } from '../context/tool-runtime';

/** How one kind of source is listed and called. Policy, cleaning and audit are the same for every kind. */
export interface SourceDriver {
  /** Synchronous when cached. It is the same object for as long as the source has the same tools. */
  list(target: Target, freshness: Freshness): Catalog | Promise<Catalog>;
  /** Sends nothing until the first call. Connections with one `sessionKey` share a session, if the kind has any. */
  open(target: Target, sessionKey: string | null): Connection;
}

/** Only an MCP server has anything but tools. An inline source, which is null, is always one. */
export function isMcpServer(source: Pick<SourcePolicy, 'openapi'> | null): boolean {
  return !source?.openapi;
}

export function driverOf({ discovery, connections }: ToolRuntime, _source: SourcePolicy | null): SourceDriver {
  return {
    list: (target, freshness) => discovery.list(target, freshness),
    open: (target, sessionKey) => connections.open(target, sessionKey),
  };
}
