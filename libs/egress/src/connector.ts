import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect, isIP, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import ipaddr from 'ipaddr.js';
import { buildConnector } from 'undici';
import { isPublic } from './address';
import { type Allowance, permittedAddresses } from './allowance';
import type { Destination } from './destination';
import { codeOf, EgressError } from './egress-error';
import { isLoopbackName, isPublicName } from './host-name';
import type { Proxies } from './proxy/proxies';
import { refusalAdvice, requestTunnel } from './proxy/request-tunnel';
import { refuseRegisteredAddress, refuseRegisteredName } from './registered-address';

export type Resolve = (host: string) => Promise<readonly string[]>;
/** Starts a TCP connection to an address that has been checked, or to a proxy's. */
export type Dial = (address: string, port: number) => Socket;

export interface ConnectorOptions {
  resolve?: Resolve;
  dial?: Dial;
  /** Without it, every connection is direct. */
  proxies?: Proxies;
}

const CONNECT_TIMEOUT_MS = 10_000;
/** How long an address may stay silent when there is another to try. */
const NEXT_ADDRESS_AFTER_MS = 2000;
const MAX_ADDRESSES = 8;
/** A closed network may drop queries for outside names. After this long, the name is left to the proxy. */
const LOOK_UP_BESIDE_PROXY_MS = 3000;

const systemResolve: Resolve = async (host) => (await lookup(host, { all: true })).map(({ address }) => address);
const systemDial: Dial = (host, port) =>
  connect({ host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: 30_000 });

/**
 * Opens sockets. A name is resolved once for each, so the address that is checked is the one that is dialled, or that
 * the proxy is asked for.
 */
export class Connector {
  private readonly startTls = buildConnector({ timeout: CONNECT_TIMEOUT_MS });
  /** Look-ups in flight, shared because each takes one of the few threads of Node's pool. */
  private readonly lookUps = new Map<string, Promise<readonly string[]>>();
  private readonly resolve: Resolve;
  private readonly dial: Dial;
  private readonly proxies: Proxies | undefined;

  constructor({ resolve = systemResolve, dial = systemDial, proxies }: ConnectorOptions) {
    this.resolve = resolve;
    this.dial = dial;
    this.proxies = proxies;
  }

  /** The addresses that may be connected to, or the name itself if a proxy is to resolve it. */
  async permittedHosts(allow: Allowance, to: Destination): Promise<string[]> {
    const hosts = await permittedAddresses(allow, to, () => this.addressesOf(to));
    if (!allow.registered) return hosts;
    if (hosts.every(isIP)) await refuseRegisteredAddress(allow.registered, to, hosts, (host) => this.lookUp(host));
    else refuseRegisteredName(allow.registered, to);
    return hosts;
  }

  /** `signal` gives up the attempt; it has no effect on a socket that has been returned. */
  async open(allow: Allowance, to: Destination, signal: AbortSignal): Promise<Socket> {
    const hosts = (await this.permittedHosts(allow, to)).slice(0, MAX_ADDRESSES);
    const proxy = this.proxies?.for(to, hosts);
    if (proxy) {
      const route = `${to.authority} through the proxy ${proxy.authority}`;
      return this.secure(await this.tunnelInTurn(hosts, to.port, proxy, route, signal), to, route, signal);
    }
    const socket = await this.dialInTurn(hosts, to.port, signal).catch((error: unknown) => {
      const hint = this.proxyHint(hosts.some((address) => isPublic(ipaddr.process(address))));
      throw new EgressError('connect', `Could not connect to ${to.authority} (${codeOf(error)})${hint}`);
    });
    return this.secure(socket, to, to.authority, signal);
  }

  /** Null where the name is left to a proxy. */
  private async addressesOf(to: Destination): Promise<readonly string[] | null> {
    const { proxies } = this;
    if (!proxies?.for(to) || proxies.dns === 'local' || isLoopbackName(to.host)) return this.lookUp(to.host);
    if (proxies.dns === 'proxy') return null;
    const tooSlow = sleep(LOOK_UP_BESIDE_PROXY_MS, null, { ref: false });
    const found = await Promise.race([this.lookUp(to.host).catch(() => null), tooSlow]);
    if (!found) proxies.onUnresolved?.(to.host);
    return found;
  }

  private async tunnelInTurn(
    hosts: string[],
    port: number,
    proxy: Destination,
    route: string,
    signal: AbortSignal,
  ): Promise<Socket> {
    let problem = '';
    for (const [index, host] of hosts.entries()) {
      const socket = await this.openProxy(proxy, signal);
      try {
        const status = await unlessSilent(socket, hosts, index, requestTunnel(socket, proxy, { host, port }, signal));
        if (status >= 200 && status < 300) return socket;
        socket.destroy();
        problem = `, which answered ${status}${refusalAdvice(status, proxy, host)}`;
        // More tries with a wrong password would only lock the account.
        if (status === 407) break;
      } catch (error) {
        problem = ` (${codeOf(error)})`;
      }
    }
    throw new EgressError('connect', `Could not connect to ${route}${problem}`);
  }

  /** The operator chose the proxy, so no allowance applies to its own address. */
  private async openProxy(proxy: Destination, signal: AbortSignal): Promise<Socket> {
    const name = `the proxy ${proxy.authority}`;
    const addresses = isIP(proxy.host) ? [proxy.host] : await this.lookUp(proxy.host, name);
    const socket = await this.dialInTurn(addresses, proxy.port, signal).catch((error: unknown) => {
      throw new EgressError('connect', `Could not connect to ${name} (${codeOf(error)})`);
    });
    return this.secure(socket, proxy, name, signal);
  }

  /** Rejects with the last address's failure. */
  private async dialInTurn(addresses: readonly string[], port: number, signal: AbortSignal): Promise<Socket> {
    let failure: unknown;
    for (const [index, address] of addresses.entries()) {
      signal.throwIfAborted();
      const socket = this.dial(address, port);
      try {
        await unlessSilent(socket, addresses, index, once(socket, 'connect', { signal }));
        return socket;
      } catch (error) {
        failure = error;
      }
    }
    throw failure;
  }

  /** Starts TLS if the URL asks for it. `name` is the peer, for messages. */
  private secure(socket: Socket, to: Destination, name: string, signal: AbortSignal): Socket | Promise<Socket> {
    if (!to.secure) return socket;
    return new Promise((resolve, reject) => {
      const giveUp = (): void => void socket.destroy(new Error('abandoned'));
      signal.addEventListener('abort', giveUp);
      const options = { hostname: to.host, host: to.authority, port: String(to.port), protocol: 'https:' };
      this.startTls({ ...options, httpSocket: socket }, (error, secured) => {
        signal.removeEventListener('abort', giveUp);
        if (secured) return resolve(secured);
        socket.destroy();
        const untrusted = /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY)/.test(codeOf(error));
        const hint = untrusted ? '. Name a private certificate authority in NODE_EXTRA_CA_CERTS' : '';
        reject(new EgressError('tls', `The TLS handshake with ${name} failed (${codeOf(error)})${hint}`));
      });
    });
  }

  private async lookUp(host: string, owner?: string): Promise<readonly string[]> {
    let pending = this.lookUps.get(host);
    if (!pending) {
      pending = this.resolve(host).finally(() => this.lookUps.delete(host));
      this.lookUps.set(host, pending);
    }
    return pending.catch((error: unknown) => {
      const problem = `does not resolve (${codeOf(error)})${this.proxyHint(isPublicName(host))}`;
      const failure = new EgressError('dns', `The name ${owner ? `of ${owner}` : host} ${problem}`);
      throw Object.assign(failure, { cause: error });
    });
  }

  private proxyHint(onInternet: boolean): string {
    return onInternet && this.proxies?.none ? '. If this network requires a proxy, set TOOLGATE_PROXY_URL' : '';
  }
}

/** Waits for a step on the socket to one of `hosts`. If the step fails or takes too long, the socket is closed. */
async function unlessSilent<T>(socket: Socket, hosts: readonly string[], index: number, step: Promise<T>): Promise<T> {
  const timer = setTimeout(
    () => socket.destroy(Object.assign(new Error('silent'), { code: 'ETIMEDOUT' })),
    index === hosts.length - 1 ? CONNECT_TIMEOUT_MS : NEXT_ADDRESS_AFTER_MS,
  );
  try {
    return await step;
  } catch (error) {
    socket.destroy();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}
