import { unescape } from 'node:querystring';
import { LRUCache } from 'lru-cache';
import { EgressError } from './egress-error';

export interface Destination {
  origin: string;
  secure: boolean;
  /** Lower case, with no brackets or final dot. An address in octal, hex or short form is in its plain form. */
  host: string;
  port: number;
  /** `host:port`, for messages and allowance entries. */
  authority: string;
  /** With the query. */
  path: string;
  /** The URL's user-info as an `Authorization` value. */
  basicAuth: string | null;
}

const parsed = new LRUCache<string, Destination>({ maxSize: 2 ** 22, sizeCalculation: (_, url) => url.length + 512 });

export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$|\.$/g, '');
}

export function destinationOf(text: string): Destination {
  let destination = parsed.get(text);
  if (!destination) parsed.set(text, (destination = parse(text)));
  return destination;
}

function parse(text: string): Destination {
  const url = URL.parse(text);
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new EgressError('denied', 'Only http:// and https:// URLs can be reached');
  }
  const secure = url.protocol === 'https:';
  const port = url.port ? Number(url.port) : secure ? 443 : 80;
  const userInfo = url.username || url.password ? unescape(`${url.username}:${url.password}`) : null;
  return {
    origin: url.origin,
    secure,
    host: hostOf(url),
    port,
    authority: `${url.hostname}:${port}`,
    path: url.pathname + url.search,
    basicAuth: userInfo && `Basic ${Buffer.from(userInfo).toString('base64')}`,
  };
}
