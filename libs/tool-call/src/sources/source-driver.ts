import { memoize, type SourcePolicy } from '@toolgate/contracts';
import { matchesAnyPattern } from '@toolgate/decision';
import type { Catalog, CatalogTool, Freshness } from '@toolgate/discovery';
import type { Arguments } from '@toolgate/exact-json';
import { sourceTarget, type Connection, type HttpTarget, type Target } from '@toolgate/mcp-transport';
import { ApiCatalogs, ApiConnection, argumentProblem } from '@toolgate/openapi';
import { cleanDefinition } from '../content/clean-definition';
import type { ToolRuntime } from '../context/tool-runtime';
import type { LoadedSource } from './loaded-source';

/** How one kind of source is listed and called. Policy, cleaning and audit are the same for every kind. */
export interface SourceDriver {
  /** Synchronous when cached. It is the same object for as long as the source has the same tools. */
  list(target: Target, freshness: Freshness): Catalog | Promise<Catalog>;
  /** Sends nothing until the first call. Connections with one `sessionKey` share a session, if the kind has any. */
  open(loaded: LoadedSource, sessionKey: string | null): Connection;
}

/** Only an MCP server has anything but tools. An inline source, which is null, is always one. */
export function isMcpServer(source: Pick<SourcePolicy, 'openapi'> | null): boolean {
  return !source?.openapi;
}

export function driverOf(runtime: ToolRuntime, source: SourcePolicy | null): SourceDriver {
  return source?.openapi ? apiDriver(runtime, source) : mcpDriver(runtime);
}

/** Why the source could not be sent these arguments although they fit the tool's schema, or null. */
export function unsendable({ source, target }: LoadedSource, tool: CatalogTool, args: Arguments): string | null {
  return isMcpServer(source) ? null : argumentProblem(tool, args, target as HttpTarget);
}

const mcpDriver = memoize(({ discovery, connections }: ToolRuntime): SourceDriver => ({
  list: (target, freshness) => discovery.list(target, freshness),
  open: ({ target }, sessionKey) => connections.open(target, sessionKey),
}));

const apiCatalogs = memoize(({ feed }: ToolRuntime) => new ApiCatalogs(feed));

function apiDriver(runtime: ToolRuntime, source: SourcePolicy): SourceDriver {
  return {
    list(target, freshness) {
      const { tenant } = target;
      runtime.connections.recognise(target);
      // All callers share the catalog, so it is cleaned of the stored secrets, and not of the first caller's own.
      let stored: Target | undefined;
      const prepare = (tool: CatalogTool): unknown =>
        cleanDefinition(tool, (stored ??= sourceTarget(tenant, source, [])));
      return apiCatalogs(runtime).list({ tenant, label: source.label, prepare }, freshness);
    },
    open: ({ target, catalog }) =>
      new ApiConnection(runtime.connections.httpPeer(target as HttpTarget), catalog, (tool) =>
        matchesAnyPattern(source.retry_safe_tools, tool),
      ),
  };
}
