import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { buildConnector } from 'undici';
import { type Allowance, permittedAddresses } from './allowance';
import type { Destination } from './destination';
import { codeOf, EgressError } from './egress-error';
import { refuseRegisteredAddress } from './registered-address';

export type Resolve = (host: string) => Promise<readonly string[]>;
/** Starts a TCP connection to an address that has been checked. */
export type Dial = (address: string, port: number) => Socket;

const CONNECT_TIMEOUT_MS = 10_000;
/** How long an address may stay silent when there is another to try. */
const NEXT_ADDRESS_AFTER_MS = 2000;
const MAX_ADDRESSES = 8;

const systemResolve: Resolve = async (host) => (await lookup(host, { all: true })).map(({ address }) => address);
const systemDial: Dial = (host, port) =>
  connect({ host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: 30_000 });

/** Opens sockets. A name is resolved once for each, so the address that is checked is the one that is dialled. */
export class Connector {
  private readonly startTls = buildConnector({ timeout: CONNECT_TIMEOUT_MS });
  /** Look-ups in flight, shared because each takes one of the few threads of Node's pool. */
  private readonly lookUps = new Map<string, Promise<readonly string[]>>();

  constructor(
    private readonly resolve: Resolve = systemResolve,
    private readonly dial: Dial = systemDial,
  ) {}

  async addresses(allow: Allowance, to: Destination): Promise<string[]> {
    const lookUp: Resolve = (host) => this.lookUp(host);
    const addresses = await permittedAddresses(allow, to, lookUp);
    if (allow.registered) await refuseRegisteredAddress(allow.registered, to, addresses, lookUp);
    return addresses;
  }

  /** `signal` gives up the attempt; it has no effect on a socket that has been returned. */
  async open(allow: Allowance, to: Destination, signal: AbortSignal): Promise<Socket> {
    const socket = await this.dialInTurn((await this.addresses(allow, to)).slice(0, MAX_ADDRESSES), to, signal);
    if (!to.secure) return socket;
    return new Promise((resolve, reject) => {
      const giveUp = (): void => void socket.destroy(new Error('abandoned'));
      signal.addEventListener('abort', giveUp);
      const options = { hostname: to.host, host: to.authority, port: String(to.port), protocol: 'https:' };
      this.startTls({ ...options, httpSocket: socket }, (error, secured) => {
        signal.removeEventListener('abort', giveUp);
        if (secured) return resolve(secured);
        socket.destroy();
        reject(new EgressError('tls', `The TLS handshake with ${to.authority} failed (${codeOf(error)})`));
      });
    });
  }

  private async dialInTurn(addresses: string[], to: Destination, signal: AbortSignal): Promise<Socket> {
    let failure: unknown;
    for (const [index, address] of addresses.entries()) {
      signal.throwIfAborted();
      const socket = this.dial(address, to.port);
      const timer = setTimeout(
        () => socket.destroy(Object.assign(new Error('silent'), { code: 'ETIMEDOUT' })),
        index === addresses.length - 1 ? CONNECT_TIMEOUT_MS : NEXT_ADDRESS_AFTER_MS,
      );
      try {
        await once(socket, 'connect', { signal });
        return socket;
      } catch (error) {
        socket.destroy();
        failure = error;
      } finally {
        clearTimeout(timer);
      }
    }
    throw new EgressError('connect', `Could not connect to ${to.authority} (${codeOf(failure)})`);
  }

  private async lookUp(host: string): Promise<readonly string[]> {
    let pending = this.lookUps.get(host);
    if (!pending) {
      pending = this.resolve(host).finally(() => this.lookUps.delete(host));
      this.lookUps.set(host, pending);
    }
    return pending.catch((error: unknown) => {
      const failure = new EgressError('dns', `The name ${host} does not resolve (${codeOf(error)})`);
      throw Object.assign(failure, { cause: error });
    });
  }
}
