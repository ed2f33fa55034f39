import { invalidField, ToolgateError, type SourcePolicy } from '@toolgate/contracts';
import type { Catalog } from '@toolgate/discovery';
import { McpFailure, type Target } from '@toolgate/mcp-transport';
import type { Caller } from '../context/caller';
import type { Policy } from '../context/principal';
import type { ToolRuntime } from '../context/tool-runtime';
import { checkNamedTools } from './check-named-tools';
import { credentialFor } from './credentials/credential-for';
import { NotConnected } from './credentials/not-connected';
import type { LoadedSource } from './loaded-source';
import { lostHeaders } from './lost-headers';
import { withToolMemory } from './report-catalog';
import { resolveSource } from './resolve-source';
import { driverOf, isMcpServer } from './source-driver';
import { fieldOf, type SourceRequest } from './source-request';
import { targetOf, withElicitation } from './target-of';

/** An optional source that was left out, since the user has to connect it first. */
export interface UnconnectedSource {
  readonly label: string;
  /** With its `connectUrl`. */
  readonly error: ToolgateError;
}

/** What a request is told beside its tools. */
export interface Remarks {
  readonly warnings: string[];
  readonly unconnected: UnconnectedSource[];
}

/** Resolves every source before any is contacted, then lists them in parallel. The order is the request's. */
export async function loadSources(
  runtime: ToolRuntime,
  caller: Caller,
  policy: Policy,
  requests: readonly SourceRequest[],
  attached: readonly string[],
  { warnings, unconnected }: Remarks,
): Promise<LoadedSource[]> {
  const resolved = new Map<string, [SourceRequest, SourcePolicy | null]>();
  for (const request of requests) {
    if (resolved.has(request.label)) {
      throw invalidField(fieldOf(request, 'server_label'), `the label '${request.label}' is used twice`);
    }
    resolved.set(request.label, [request, resolveSource(policy, request)]);
  }

  for (const label of attached) {
    if ([...resolved.values()].some(([, source]) => source?.label === label)) continue;
    const [clash] = resolved.get(label) ?? [];
    if (clash) throw invalidField(fieldOf(clash, 'server_label'), `this key attaches another source as '${label}'`);
    const source = policy.snapshot.sources.find((candidate) => candidate.label === label);
    if (source) resolved.set(label, [{ label, param: 'tools' }, source]);
    else warnings.push(`This key attaches '${label}', which is not a registered source.`);
  }

  const results = await Promise.all(
    Array.from(resolved.values(), ([request, source]) =>
      loadSource(runtime, caller, policy, request, source).catch((error: unknown) => {
        if (!(error instanceof ToolgateError)) throw error;
        if (request.optional && error.status === 424) return { label: request.label, error };
        if (request.skipIfDenied && error.code === 'egress_denied') return { label: request.label, error };
        throw error;
      }),
    ),
  );
  const skipped = results.filter((result) => 'error' in result);
  warnings.push(...skipped.map(({ error }) => error.message));
  unconnected.push(...skipped.filter(({ error }) => error.connectUrl !== undefined));
  const listed = results.filter((result) => 'catalog' in result);
  warnings.push(...listed.flatMap(checkNamedTools), ...listed.flatMap(lostHeaders));
  return listed;
}

/** Lists one source's tools, from the cache if it can, and joins them with what the policy app remembers of them. */
export async function loadSource(
  runtime: ToolRuntime,
  caller: Caller,
  policy: Policy,
  request: SourceRequest,
  source: SourcePolicy | null,
): Promise<LoadedSource> {
  let target: Target;
  let catalog: Catalog;
  let fresh: boolean;
  try {
    const principal = { policy, user: caller.context.user };
    const credential = source?.oauth ? await credentialFor(runtime, source, principal) : undefined;
    target = withElicitation(targetOf(policy.snapshot, source, request, credential), source, caller.elicitation);
    const listed = driverOf(runtime, source).list(target, {
      generation: source?.generation ?? 0,
      ttlSeconds: source?.discovery_ttl_seconds ?? null,
      maxAgeSeconds: request.maxAgeSeconds,
    });
    fresh = listed instanceof Promise;
    catalog = await listed;
  } catch (error) {
    throw error instanceof NotConnected ? error.withLink(caller) : listingError(request, error);
  }
  // A server may offer more tools to a client that can be asked.
  const personal =
    isMcpServer(source) && (request.headers ?? source?.user_credential ?? target.elicitation) !== undefined;
  return {
    request,
    policy,
    source: source && (await withToolMemory(runtime, source, { target, catalog, personal }, fresh)),
    label: source?.label ?? inlineLabel(policy, request),
    target,
    catalog,
  };
}

/** An inline server that takes a registered label must not pass for that source in rules or in the log. */
function inlineLabel({ snapshot }: Policy, { label }: SourceRequest): string {
  return snapshot.sources.some((source) => source.label === label) ? `inline:${label}` : label;
}

function listingError(request: SourceRequest, error: unknown): unknown {
  const { label, param } = request;
  const failed = `Error retrieving tool list from MCP server: '${label}'. Reason:`;
  if (error instanceof McpFailure) {
    if (error.kind === 'registered') {
      return new ToolgateError('source_denied', `MCP server '${label}' is denied: ${error.message}`, {
        param: fieldOf(request, 'server_url'),
      });
    }
    return error.kind === 'denied'
      ? new ToolgateError('egress_denied', `MCP server '${label}' is denied: ${error.message}`, { param })
      : new ToolgateError('discovery_failed', `${failed} ${error.message}`, { param: 'tools' });
  }
  return error instanceof ToolgateError && error.status === 424
    ? new ToolgateError(error.code, `${failed} ${error.message}`, { param: 'tools' })
    : error;
}
