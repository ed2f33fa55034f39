import { hash } from 'node:crypto';
import { memoize, type MaskChoices, type SourcePolicy, type TransportChoice } from '@toolgate/contracts';
import type { Allowance } from '@toolgate/egress';
import { canonicalJson } from '@toolgate/exact-json';
import type { Elicitation } from './elicitation';

/** Gives an access token. `rejected` is one that the server has just refused. Its errors reach the caller untouched. */
export type TokenSource = (rejected: { token: string; challenge: string | null } | null) => Promise<string>;

export interface HttpTarget {
  tenant: string;
  kind: 'http';
  url: string;
  headers: Readonly<Record<string, string>>;
  mask?: MaskChoices;
  allow: Allowance;
  transport: TransportChoice;
  sseMessagePath: string | null;
  /** `generation` and `holder` tell the source's grants apart, so that two of them share no token or session. */
  oauth?: { label: string; generation?: number; holder?: string; token: TokenSource };
}

export interface StdioTarget {
  tenant: string;
  kind: 'stdio';
  /** A name in the commands file. */
  command: string;
}

/**
 * An MCP server as one tenant reaches it with one set of credentials. It is never changed once made. `elicitation` is
 * declared to the server, which may offer other tools for it and ask about any call of a session. So it is only for
 * sessions whose calls are all one caller's.
 */
export type Target = (HttpTarget | StdioTarget) & { elicitation?: Elicitation };

/** A registered source's target. `extra.headers` are the request's own, and never override a stored one. */
export function sourceTarget(
  tenant: string,
  source: SourcePolicy,
  egressEntries: readonly string[],
  extra: { headers?: Readonly<Record<string, string>>; token?: TokenSource; holder?: string } = {},
): Target {
  if (source.url === null) return { tenant, kind: 'stdio', command: source.command ?? '' };
  return {
    tenant,
    kind: 'http',
    url: source.url,
    headers: { ...lowerCased(extra.headers ?? {}), ...lowerCased(source.headers) },
    mask: source.mask,
    allow: { entries: egressEntries, setting: 'egress' },
    transport: source.transport,
    sseMessagePath: source.sse_message_path,
    oauth:
      source.oauth && extra.token
        ? { label: source.label, generation: source.generation, holder: extra.holder, token: extra.token }
        : undefined,
  };
}

export function lowerCased(headers: Readonly<Record<string, string>>): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
}

/** A digest of all that sets a target apart. Only targets with one key share a session, a breaker or a tool list. */
export const targetKey = memoize((target: Target): string => {
  const identity =
    target.kind === 'http'
      ? { ...target, headers: lowerCased(target.headers), oauth: target.oauth && { ...target.oauth, token: null } }
      : target;
  return hash('sha256', canonicalJson(identity), 'base64url');
});
