import type { Snapshot, SourcePolicy } from '@toolgate/contracts';
import { sourceTarget, type Target } from '@toolgate/mcp-transport';
import { accessTokens } from './access-tokens';
import type { SourceRequest } from './source-request';
import type { ToolRuntime } from './tool-runtime';

const plainTargets = new WeakMap<SourcePolicy, Target>();

/** Where and as whom to connect. An inline source gets no stored credential. */
export function targetOf(
  runtime: ToolRuntime,
  snapshot: Snapshot,
  source: SourcePolicy | null,
  { url = '', headers }: Pick<SourceRequest, 'url' | 'headers'>,
): Target {
  const { tenant } = snapshot;
  if (!source) {
    const allow = { entries: snapshot.inline_egress, setting: 'inline_egress' } as const;
    return { tenant, kind: 'http', url, headers: headers ?? {}, allow, transport: 'auto', sseMessagePath: null };
  }
  const known = headers ? undefined : plainTargets.get(source);
  if (known) return known;

  const token = source.oauth ? accessTokens(runtime.credentials, tenant, source) : undefined;
  const target = sourceTarget(tenant, source, snapshot.egress, { headers, token });
  if (!headers) plainTargets.set(source, target);
  return target;
}
