import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import { inRanges } from '../address';

/** Whether a name or an address, on a port, is reached directly. */
export type Bypass = (host: string, port: number) => boolean;

/** A proxy's loopback is not this machine's. */
const LOOPBACK = ['localhost', '127.0.0.0/8', '::1'];

/** Reads `NO_PROXY`. Other programs share that variable, so an entry that means nothing here matches nothing. */
export function readNoProxy(list = ''): Bypass {
  const entries = [...LOOPBACK, ...(list.toLowerCase().match(/[^\s,]+/g) ?? [])].map(readEntry);
  return (host, port) => entries.some((matches) => matches(host, port));
}

function readEntry(entry: string): Bypass {
  if (entry === '*') return () => true;
  const [, name = entry, onlyPort] = /^\[(.*)\](?::(\d+))?$/.exec(entry) ?? /^([^:]*):(\d+)$/.exec(entry) ?? [];
  const matches = hostMatcher(name);
  return (host, port) => matches(host) && (onlyPort === undefined || Number(onlyPort) === port);
}

function hostMatcher(text: string): (host: string) => boolean {
  const cidr = isIP(text) ? `${text}/${isIP(text) === 4 ? 32 : 128}` : text;
  if (ipaddr.isValidCIDR(cidr)) {
    const range = ipaddr.parseCIDR(cidr);
    return (host) => isIP(host) > 0 && inRanges(ipaddr.process(host), [range]);
  }
  const domain = text.replace(/^\*?\.|\.$/g, '');
  return (host) => !isIP(host) && (host === domain || host.endsWith(`.${domain}`));
}
