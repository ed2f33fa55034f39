import { hash } from 'node:crypto';
import { isIP } from 'node:net';
import { memoize } from '@toolgate/contracts';
import ipaddr from 'ipaddr.js';
import { inRanges, isNeverReached, isPublic, type Range } from './address';
import { type Destination, hostOf } from './destination';
import { EgressError } from './egress-error';
import { isMetadataName, isPublicName } from './host-name';
import type { RegisteredOrigin } from './registered-address';

/** Where a request may go, and the tenant setting that says so. Keep `entries` the same array to have it read once. */
export interface Allowance {
  entries: readonly string[];
  setting: 'egress' | 'inline_egress';
  /** Whose setting it is, for messages. By default the tenant's. */
  owner?: 'sign-in';
  /** Sources whose loopback or private address and port are closed, whatever `entries` permit. */
  registered?: readonly RegisteredOrigin[];
}

interface HostEntry {
  host: string;
  /** Whether it means the names under `host`, and not `host` itself. */
  under: boolean;
  port: number | null;
}
type Entry = 'public' | Range | HostEntry;

interface Rules {
  key: string;
  public: boolean;
  hosts: HostEntry[];
  ranges: Range[];
}

function parseEntry(text: string): Entry | null {
  if (text === 'public') return text;
  if (text.includes('/')) {
    return isIP(text.split('/')[0] ?? '') && ipaddr.isValidCIDR(text) ? ipaddr.parseCIDR(text) : null;
  }
  const [, under, name, port] =
    /^(\*\.)?(\[[\da-f:.]+\]|[\p{L}\p{M}\p{N}_][\p{L}\p{M}\p{N}_.-]*)(?::(\d{1,5}))?$/iu.exec(
      isIP(text) === 6 ? `[${text}]` : text,
    ) ?? [];
  const url = name ? URL.parse(`http://${name}:${port ?? 80}`) : null;
  if (!url || url.port === '0' || (under && isIP(hostOf(url)))) return null;
  return { host: hostOf(url), under: Boolean(under), port: port ? Number(port) : null };
}

/** Why a text cannot be an entry of `egress` or `inline_egress`, or null if it can. */
export function egressEntryProblem(text: string): string | null {
  if (text.includes('://')) return 'must be a host or host:port, with no scheme or path';
  return parseEntry(text) ? null : 'must be "public", a host, host:port, *.suffix or a CIDR such as 10.0.0.0/8';
}

const rulesOf = memoize((entries: readonly string[]): Rules => {
  const rules: Rules = { key: hash('sha256', JSON.stringify(entries), 'base64'), public: false, hosts: [], ranges: [] };
  for (const entry of entries.map(parseEntry)) {
    if (entry === 'public') rules.public = true;
    else if (Array.isArray(entry)) rules.ranges.push(entry);
    else if (entry) rules.hosts.push(entry);
  }
  return rules;
});

const registeredKey = memoize((registered: readonly RegisteredOrigin[]) =>
  hash('sha256', JSON.stringify(registered), 'base64'),
);

/** Equal for two allowances only if they judge alike. */
export function allowanceKey(allow: Allowance): string {
  return (
    (allow.owner ?? '') +
    allow.setting +
    rulesOf(allow.entries).key +
    (allow.registered ? registeredKey(allow.registered) : '')
  );
}

/**
 * The addresses of a destination that may be dialled; at least one. A name that no entry could permit is refused
 * without being looked up. Where `lookUp` gives null a proxy will resolve the name, so the name is judged and returned.
 */
export async function permittedAddresses(
  allow: Allowance,
  to: Destination,
  lookUp: (host: string) => Promise<readonly string[] | null>,
): Promise<string[]> {
  const rules = rulesOf(allow.entries);
  const named = rules.hosts.some(
    ({ host, under, port }) =>
      (under ? to.host.endsWith(`.${host}`) : to.host === host) && (port ?? to.port) === to.port,
  );
  const anyPublic = rules.public && to.secure;
  const worthLookUp = named || anyPublic || rules.ranges.length > 0;
  const found = isIP(to.host) ? [to.host] : worthLookUp ? await lookUp(to.host) : [];
  if (!found) {
    if (isMetadataName(to.host)) throw neverReached(allow, to);
    if (named || (anyPublic && isPublicName(to.host))) return [to.host];
    throw notAllowed(allow, to, ' (only the proxy resolves this name, so its address cannot be judged)');
  }
  const reachable = found.map((text) => ipaddr.process(text)).filter((address) => !isNeverReached(address));
  if (found.length > 0 && reachable.length === 0) throw neverReached(allow, to);
  const permitted = reachable.filter((at) => named || inRanges(at, rules.ranges) || (anyPublic && isPublic(at)));
  if (permitted.length > 0) return permitted.map(String);
  throw notAllowed(allow, to, rules.public ? ' ("public" covers only https to public addresses)' : '');
}

function neverReached(allow: Allowance, to: Destination): EgressError {
  return new EgressError(
    'denied',
    `${to.authority} is a link-local or cloud metadata address, which no '${allow.setting}' entry can allow`,
  );
}

function notAllowed(allow: Allowance, to: Destination, hint: string): EgressError {
  return new EgressError(
    'denied',
    `${to.authority} is not allowed by the ${allow.owner ?? 'tenant'}'s '${allow.setting}' setting${hint}. An admin can add "${to.authority}" to it`,
  );
}
