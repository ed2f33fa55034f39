import { isIPv6, Server } from 'node:net';

export function httpUrl(host: string, port: number): string {
  return `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

/**
 * Refuses new connections at once, and resolves when the last open one has closed. An HTTP server's own `close` would
 * also drop idle connections, on which a request may already be on its way.
 */
export function stopAccepting(server: Server): Promise<void> {
  return new Promise((resolve) => Server.prototype.close.call(server, () => resolve()));
}
