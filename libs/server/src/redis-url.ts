import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { SettingsError } from '@toolgate/contracts';
import type { RedisOptions } from 'ioredis';

const SENTINEL_URL = /^(rediss?)\+sentinel:\/\/([^/]*@)?([^/]+)\/([^/?]+)(\/\d*)?(\?.*)?$/;
const SENTINEL_PORT = 26379;

/** The arguments of an ioredis client for REDIS_URL. It reads credentials and the database's number by itself. */
export function readRedisUrl(text: string): [url: string, options: RedisOptions] {
  if (!/^rediss?\+sentinel:/.test(text)) {
    const url = new URL(text);
    const host = hostOf(url);
    // A hosted Redis may route by the name, which Node sends only when told to.
    const servername = isIP(host) ? undefined : host;
    return [text, url.protocol === 'rediss:' ? { tls: { servername, ca: authorityOf(url) } } : {}];
  }

  const [, scheme, login = '', hosts = '', name, database = '', query = ''] = SENTINEL_URL.exec(text) ?? [];
  const addresses = hosts.split(',').map((host) => `redis://${login}${host.trim()}${query}`);
  if (!name || !addresses.every((address) => URL.canParse(address))) {
    throw new SettingsError(
      "REDIS_URL: must name the primary's group after its Sentinels, as in redis+sentinel://one:26379,two:26379/mymaster",
    );
  }
  const urls = addresses.map((address) => new URL(address));
  const [first] = urls as [URL];
  const tls = scheme === 'rediss' ? { ca: authorityOf(first) } : undefined;
  const { searchParams, username, password } = first;
  const options: RedisOptions = {
    name,
    sentinels: urls.map((url) => ({ host: hostOf(url), port: Number(url.port || SENTINEL_PORT) })),
    sentinelUsername: searchParams.get('sentinel_username') ?? undefined,
    // Sentinels usually have the password of the servers, or none, and then accept any.
    sentinelPassword: searchParams.get('sentinel_password') ?? (username ? undefined : decodeURIComponent(password)),
    ...(tls && { tls, sentinelTLS: tls, enableTLSForSentinelMode: true }),
  };
  return [`${scheme}://${login}${first.host}${database}`, options];
}

const hostOf = ({ hostname }: URL): string => hostname.replace(/^\[|\]$/g, '');

function authorityOf({ searchParams }: URL): string | undefined {
  const path = searchParams.get('sslrootcert');
  try {
    return path ? readFileSync(path, 'utf8') : undefined;
  } catch {
    throw new SettingsError(`REDIS_URL: the file ${path} cannot be read`);
  }
}
