import { memoize, type Snapshot, type SourcePolicy } from '@toolgate/contracts';
import type { RegisteredOrigin } from '@toolgate/egress';
import { sourceTarget, type Elicitation, type Target } from '@toolgate/mcp-transport';
import type { Credential } from './credentials/credential';
import { isMcpServer } from './source-driver';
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
  snapshot: Snapshot,
  source: SourcePolicy | null,
  { url = '', headers }: Pick<SourceRequest, 'url' | 'headers'>,
  credential: Credential | undefined,
): Target {
  const { tenant } = snapshot;
  if (!source) {
    const registered = originsByPort(snapshot).get(portOf(new URL(url))) ?? NO_ORIGINS;
    const allow = { entries: snapshot.inline_egress, setting: 'inline_egress', registered } as const;
    return { tenant, kind: 'http', url, headers: headers ?? {}, allow, transport: 'auto', sseMessagePath: null };
  }
  const isPlain = !headers && credential?.holder === undefined;
  const known = isPlain && plainTargets.get(source);
  if (known) return known;

  const target = sourceTarget(tenant, source, snapshot.egress, { headers, ...credential });
  if (isPlain) plainTargets.set(source, target);
  return target;
}

const askingTargets = memoize<Target, Map<string, Target>>(() => new Map());

/** The target for a caller whose user can be asked. A `shared` session stays one for all, and so declares nothing. */
export function withElicitation(target: Target, source: SourcePolicy | null, modes: Elicitation | undefined): Target {
  if (!modes || source?.session === 'shared' || !isMcpServer(source)) return target;
  const known = askingTargets(target);
  const asking = known.get(modes.join()) ?? { ...target, elicitation: modes };
  known.set(modes.join(), asking);
  return asking;
}
