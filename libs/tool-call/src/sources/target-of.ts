import { memoize, type Snapshot, type SourcePolicy } from '@toolgate/contracts';
import type { RegisteredOrigin } from '@toolgate/egress';
import { sourceTarget, type Target } from '@toolgate/mcp-transport';
import type { ToolRuntime } from '../context/tool-runtime';
import { accessTokens } from './access-tokens';
import type { SourceRequest } from './source-request';

const plainTargets = new WeakMap<SourcePolicy, Target>();

const NO_ORIGINS: readonly RegisteredOrigin[] = [];

const portOf = ({ port, protocol }: URL): string => port || (protocol === 'https:' ? '443' : '80');

/**
 * The registered sources' origins, by port. An inline target is given only those on its own port, so that a change to
 * other sources does not change its key and end its session.
 */
const originsByPort = memoize(({ sources }: Snapshot) => {
  const byPort = new Map<string, RegisteredOrigin[]>();
  for (const { label, url } of sources) {
    if (url === null) continue;
    const parsed = new URL(url);
    const origins = byPort.get(portOf(parsed)) ?? [];
    origins.push({ label, origin: parsed.origin });
    byPort.set(portOf(parsed), origins);
  }
  return byPort;
});

/** Where and as whom to connect. An inline source gets no stored credential. */
export function targetOf(
  runtime: ToolRuntime,
  snapshot: Snapshot,
  source: SourcePolicy | null,
  { url = '', headers }: Pick<SourceRequest, 'url' | 'headers'>,
): Target {
  const { tenant } = snapshot;
  if (!source) {
    const registered = originsByPort(snapshot).get(portOf(new URL(url))) ?? NO_ORIGINS;
    const allow = { entries: snapshot.inline_egress, setting: 'inline_egress', registered } as const;
    return { tenant, kind: 'http', url, headers: headers ?? {}, allow, transport: 'auto', sseMessagePath: null };
  }
  const known = headers ? undefined : plainTargets.get(source);
  if (known) return known;

  const token = source.oauth ? accessTokens(runtime.credentials, tenant, source) : undefined;
  const target = sourceTarget(tenant, source, snapshot.egress, { headers, token });
  if (!headers) plainTargets.set(source, target);
  return target;
}
