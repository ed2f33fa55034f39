import type { SourcePolicy } from '@toolgate/contracts';
import { formerNames, hintsFor, itemKindOf, matchesAnyPattern, type Subject } from '@toolgate/decision';
import type { Catalog, CatalogTool } from '@toolgate/discovery';
import { stringifyJson } from '@toolgate/exact-json';
import type { Target } from '@toolgate/mcp-transport';
import { cleanServerObject, cleanDefinition } from '../content/clean-definition';
import type { Policy } from '../context/principal';
import type { SourceRequest } from './source-request';

/** A source that a request names, resolved under one snapshot and with its tools listed. */
export interface LoadedSource {
  readonly request: SourceRequest;
  readonly policy: Policy;
  /** Null for an inline source. */
  readonly source: SourcePolicy | null;
  /** The label that policy and the log use. */
  readonly label: string;
  readonly target: Target;
  readonly catalog: Catalog;
}

export function subjectOf({ request, policy, source, label, catalog }: LoadedSource, listed: CatalogTool): Subject {
  const tool = withAcceptedHints(source, listed);
  // An inline server has no accepted hints, so the request's filter is given the hints that the server lists.
  const requested = request.allows?.(source ? tool : listed) === false ? [] : null;
  return { key: policy.key, source, label, tool, listed: catalog.tools, requested };
}

/**
 * Who must approve a call because the request asked for that, if anyone. The server cannot avoid it by changing a hint
 * or renaming the tool.
 */
export function requestedApproval(loaded: LoadedSource, tool: CatalogTool): 'approver' | 'app' | undefined {
  const { request, source, catalog } = loaded;
  const wish = request.approval;
  if (!wish) return undefined;
  const accepted = withAcceptedHints(source, tool);
  const former = source ? formerNames(source, catalog.tools, tool.name) : [];
  const readings = [accepted, tool, ...former.map((name) => ({ name, annotations: accepted.annotations }))];
  return readings.some((reading) => wish.selects(reading)) ? wish.audience : undefined;
}

/** The annotations that rules see, as JSON text for the log. */
export function hintsText({ source, target }: LoadedSource, tool: CatalogTool): string {
  const hints = hintsFor(source, tool);
  return hints === tool.annotations
    ? cleanDefinition(tool, target).annotationsText
    : stringifyJson(cleanServerObject(hints, target));
}

function withAcceptedHints(source: SourcePolicy | null, tool: CatalogTool): Subject['tool'] {
  const annotations = hintsFor(source, tool);
  return annotations === tool.annotations ? tool : { name: tool.name, fingerprint: tool.fingerprint, annotations };
}

/** Whether all that the server says is untrusted. */
export function isUntrusted({ source }: LoadedSource): boolean {
  return source?.untrusted ?? true;
}

/** Whether a tool's results are untrusted. The server cannot avoid that by renaming the tool. */
export function isUntrustedTool({ source, catalog }: LoadedSource, tool: string): boolean {
  if (!source || source.untrusted) return true;
  if (source.untrusted_tools.length === 0) return false;
  // A resource or a prompt may hold what those tools read.
  if (itemKindOf(tool)) return true;
  const names = [tool, ...formerNames(source, catalog.tools, tool)];
  return names.some((name) => matchesAnyPattern(source.untrusted_tools, name));
}
