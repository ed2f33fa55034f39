import { invalidField, ToolgateError, type SourcePolicy } from '@toolgate/contracts';
import type { Policy } from '../context/caller';
import type { ToolRuntime } from '../context/tool-runtime';
import { checkNamedTools } from './check-named-tools';
import { bindSource, type BoundSource } from './loaded-source';
import { resolveSource } from './resolve-source';
import { fieldOf, type SourceRequest } from './source-request';

/** Resolves every source before any is contacted, then lists them in parallel. The order is the request's. */
export async function bindSources(
  runtime: ToolRuntime,
  policy: Policy,
  requests: readonly SourceRequest[],
  attached: readonly string[],
  warnings: string[],
): Promise<BoundSource[]> {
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

  const bound = await Promise.all(
    Array.from(resolved.values(), ([request, source]) =>
      bindSource(runtime, policy, request, source).catch((error: unknown) => {
        if (!(error instanceof ToolgateError)) throw error;
        if (request.optional && error.status === 424) return error.message;
        if (request.skipIfDenied && error.code === 'egress_denied') return error.message;
        throw error;
      }),
    ),
  );
  warnings.push(...bound.filter((result) => typeof result === 'string'));
  const listed = bound.filter((result) => typeof result !== 'string');
  warnings.push(...listed.flatMap(checkNamedTools));
  return listed;
}
