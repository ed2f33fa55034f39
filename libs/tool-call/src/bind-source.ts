import { ToolgateError, type SourcePolicy } from '@toolgate/contracts';
import type { Subject } from '@toolgate/decision';
import type { Catalog, CatalogTool } from '@toolgate/discovery';
import { McpFailure, type Target } from '@toolgate/mcp-transport';
import type { Policy } from './caller';
import { withPins } from './report-catalog';
import type { SourceRequest } from './source-request';
import { targetOf } from './target-of';
import type { ToolRuntime } from './tool-runtime';

/** A requested source under one snapshot. */
export interface BoundSource {
  readonly request: SourceRequest;
  readonly policy: Policy;
  /** Null for an inline source. */
  readonly source: SourcePolicy | null;
  /** The label that policy and the log use. */
  readonly label: string;
  readonly target: Target;
  readonly catalog: Catalog;
}

export async function bindSource(
  runtime: ToolRuntime,
  policy: Policy,
  request: SourceRequest,
  source: SourcePolicy | null,
): Promise<BoundSource> {
  const target = targetOf(runtime, policy.snapshot, source, request);
  let catalog: Catalog;
  try {
    catalog = await runtime.discovery.list(target, {
      generation: source?.generation ?? 0,
      ttlSeconds: source?.discovery_ttl_seconds ?? null,
      maxAgeSeconds: request.maxAgeSeconds,
    });
  } catch (error) {
    throw listingError(request, error);
  }
  return {
    request,
    policy,
    source: source && (await withPins(runtime, target, source, catalog)),
    label: source?.label ?? inlineLabel(policy, request),
    target,
    catalog,
  };
}

/** An inline server that takes a registered label must not pass for that source in rules or in the log. */
function inlineLabel({ snapshot }: Policy, { label }: SourceRequest): string {
  return snapshot.sources.some((source) => source.label === label) ? `inline:${label}` : label;
}

function listingError({ label, param }: SourceRequest, error: unknown): unknown {
  const failed = `Error retrieving tool list from MCP server: '${label}'. Reason:`;
  if (error instanceof McpFailure) {
    return error.kind === 'denied'
      ? new ToolgateError('egress_denied', `MCP server '${label}' is denied: ${error.message}`, { param })
      : new ToolgateError('discovery_failed', `${failed} ${error.message}`, { param: 'tools' });
  }
  return error instanceof ToolgateError && error.status === 424
    ? new ToolgateError(error.code, `${failed} ${error.message}`, { param: 'tools' })
    : error;
}

export function subjectOf({ request, policy, source, label }: BoundSource, tool: CatalogTool): Subject {
  return { key: policy.key, source, label, tool, requested: request.allows?.(tool) === false ? [] : null };
}

export function isUntrusted({ source }: BoundSource): boolean {
  return source?.untrusted ?? true;
}
