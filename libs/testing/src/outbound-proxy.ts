import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect, type AddressInfo, type Socket } from 'node:net';
import { pipeline } from 'node:stream';

export interface OutboundProxy {
  port: number;
  /** Every CONNECT, with its `host:port` and its credentials as `user:password`. */
  asked: { target: string; credentials: string | null }[];
  /** A status refuses the target, and `drop` closes the connection with no answer. */
  refuse?: (target: string) => number | 'drop' | undefined;
  stop: () => Promise<unknown>;
}

/**
 * An HTTP proxy on loopback. Whatever host it is asked for, it connects to that port of 127.0.0.1. With `pem`, a key and
 * its certificate, it is reached over TLS.
 */
export async function startOutboundProxy(pem?: string): Promise<OutboundProxy> {
  const sockets = new Set<Socket>();
  const server = pem ? createTlsServer({ key: pem, cert: pem }) : createServer();
  server.on('connect', ({ url: target = '', headers }: IncomingMessage, socket: Socket) => {
    sockets.add(socket.on('error', () => socket.destroy()));
    const encoded = headers['proxy-authorization']?.replace('Basic ', '');
    const credentials = encoded ? Buffer.from(encoded, 'base64').toString() : null;
    proxy.asked.push({ target, credentials });
    const refusal = proxy.refuse?.(target);
    if (refusal === 'drop') return void socket.destroy();
    if (refusal) return void socket.end(`HTTP/1.1 ${refusal} Not for ${credentials}\r\n\r\nNot for ${credentials}`);
    socket.write('HTTP/1.1 200 Connection established\r\n\r\n');
    pipeline(socket, connect(Number(target.split(':').at(-1)), '127.0.0.1'), socket, () => sockets.delete(socket));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const proxy: OutboundProxy = {
    port: (server.address() as AddressInfo).port,
    asked: [],
    stop() {
      for (const socket of sockets) socket.destroy();
      return new Promise((resolve) => server.close(resolve).closeAllConnections());
    },
  };
  return proxy;
}
