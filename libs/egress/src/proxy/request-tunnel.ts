import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { isIP, isIPv6, type Socket } from 'node:net';
import type { Destination } from '../destination';

/**
 * Sends CONNECT on a socket to the proxy, and resolves to the status of its answer. After a 2xx the socket leads to
 * `host`, which is an address or a name.
 */
export async function requestTunnel(
  socket: Socket,
  { basicAuth }: Destination,
  { host, port }: Pick<Destination, 'host' | 'port'>,
  signal: AbortSignal,
): Promise<number> {
  const path = `${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const headers = {
    host: path,
    connection: 'keep-alive',
    'user-agent': 'toolgate',
    ...(basicAuth && { 'proxy-authorization': basicAuth }),
  };
  const asking = request({ method: 'CONNECT', path, headers, createConnection: () => socket }).end();
  // Closing the socket after an abort fails the request, which nothing awaits any more.
  asking.on('error', () => {});
  const [answer] = (await once(asking, 'connect', { signal })) as [IncomingMessage];
  return answer.statusCode ?? 0;
}

/** What the operator can do about a refusal. The proxy's own words are not shown, as they may repeat its credentials. */
export function refusalAdvice(status: number, { basicAuth }: Destination, host: string): string {
  if (status === 407) {
    return basicAuth ? '. It did not accept the user and password in its URL' : '. Put a user and password in its URL';
  }
  if (status !== 403) return '';
  const byName = isIP(host) ? ', and to addresses. If it permits only names, set TOOLGATE_PROXY_DNS=proxy' : '';
  return `. It must permit CONNECT to that host and port${byName}`;
}
