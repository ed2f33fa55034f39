import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface ReverseProxy {
  url: string;
  /** Whether a prefix is taken off before the request is passed on. */
  strips: boolean;
  /** The requests that were under no prefix. */
  strays: string[];
  stop(): Promise<void>;
}

/** Serves each of the servers in `routes` under its path prefix, on loopback. */
export async function startReverseProxy(routes: Record<string, string>): Promise<ReverseProxy> {
  const server = createServer((incoming, response) => {
    const { url = '', method, headers } = incoming;
    const prefix = Object.keys(routes).find((each) => `${url}/`.startsWith(`${each}/`));
    if (!prefix) {
      proxy.strays.push(url);
      return void response.writeHead(404).end();
    }
    const path = proxy.strips ? url.slice(prefix.length) || '/' : url;
    const passed = request(routes[prefix]!, { path, method, headers, agent: false }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
    incoming.pipe(passed.on('error', () => response.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const proxy: ReverseProxy = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    strips: true,
    strays: [],
    stop: async () => server.close().closeAllConnections(),
  };
  return proxy;
}
