import { ToolgateError, type SourcePolicy } from '@toolgate/contracts';
import { formerNames, hintsFor, type Subject } from '@toolgate/decision';
import type { Catalog, CatalogTool } from '@toolgate/discovery';
import { stringifyJson } from '@toolgate/exact-json';
import { McpFailure, type Target } from '@toolgate/mcp-transport';
import { shownObject, shownTool } from '../content/clean-definition';
import type { Policy } from '../context/caller';
import type { ToolRuntime } from '../context/tool-runtime';
import { withToolMemory } from './report-catalog';
import { fieldOf, type SourceRequest } from './source-request';
import { targetOf } from './target-of';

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
  let fresh: boolean;
  try {
    const listed = runtime.discovery.list(target, {
      generation: source?.generation ?? 0,
      ttlSeconds: source?.discovery_ttl_seconds ?? null,
      maxAgeSeconds: request.maxAgeSeconds,
    });
    fresh = listed instanceof Promise;
    catalog = await listed;
  } catch (error) {
    throw listingError(request, error);
  }
  const personal = request.headers !== undefined;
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

export function subjectOf({ request, policy, source, label, catalog }: BoundSource, listed: CatalogTool): Subject {
  const tool = withAcceptedHints(source, listed);
  // An inline server has no accepted hints, so its own word is all that the app can choose among its tools by.
  const requested = request.allows?.(source ? tool : listed) === false ? [] : null;
  return { key: policy.key, source, label, tool, listed: catalog.tools, requested };
}

/** Who must release a call at the request's own wish. A server cannot waive that with a hint or a new name. */
export function requestedApproval(bound: BoundSource, tool: CatalogTool): 'approver' | 'app' | undefined {
  const { request, source, catalog } = bound;
  const wish = request.approval;
  if (!wish) return undefined;
  const accepted = withAcceptedHints(source, tool);
  const former = source ? formerNames(source, catalog.tools, tool.name) : [];
  const readings = [accepted, tool, ...former.map((name) => ({ name, annotations: accepted.annotations }))];
  return readings.some((reading) => wish.selects(reading)) ? wish.audience : undefined;
}

/** The annotations that rules see, as JSON text for the log. */
export function hintsText({ source, target }: BoundSource, tool: CatalogTool): string {
  const hints = hintsFor(source, tool);
  return hints === tool.annotations
    ? shownTool(tool, target).annotationsText
    : stringifyJson(shownObject(hints, target));
}

function withAcceptedHints(source: SourcePolicy | null, tool: CatalogTool): Subject['tool'] {
  const annotations = hintsFor(source, tool);
  return annotations === tool.annotations ? tool : { name: tool.name, fingerprint: tool.fingerprint, annotations };
}

export function isUntrusted({ source }: BoundSource): boolean {
  return source?.untrusted ?? true;
}
