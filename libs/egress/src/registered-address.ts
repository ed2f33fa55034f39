import { isIP } from 'node:net';
import { networkInterfaces } from 'node:os';
import ipaddr from 'ipaddr.js';
import { carried, isPublic } from './address';
import { type Destination, destinationOf } from './destination';
import { codeOf, EgressError } from './egress-error';

/** A source that is reached only under its label, since its rules are written for that label. */
export interface RegisteredOrigin {
  label: string;
  origin: string;
}

type LookUp = (host: string) => Promise<readonly string[]>;

const THIS_MACHINE = 'this machine';

/**
 * Throws if one of `addresses`, on the destination's port, is where a registered source listens. Public addresses
 * pass, because unrelated servers share them.
 */
export async function refuseRegisteredAddress(
  registered: readonly RegisteredOrigin[],
  to: Destination,
  addresses: readonly string[],
  lookUp: LookUp,
): Promise<void> {
  const onPort = registered.filter(({ origin }) => destinationOf(origin).port === to.port);
  const inner = addresses.filter((address) => !isPublic(ipaddr.process(address)));
  if (onPort.length === 0 || inner.length === 0) return;

  const own = ownAddresses();
  const wanted = new Set(inner.map((address) => machineOf(address, own)));
  await Promise.all(
    onPort.map(async ({ label, origin }) => {
      const theirs = await addressesOf(destinationOf(origin).host, lookUp).catch(() => {
        const problem = `cannot be told apart from the registered source '${label}', whose name could not be looked up`;
        throw new EgressError('dns', `${to.authority} ${problem}`);
      });
      if (theirs.some((address) => wanted.has(machineOf(address, own)))) throw isRegistered(to, label);
    }),
  );
}

/** Throws if the destination has a registered source's name and port. It is for a name whose addresses are unknown. */
export function refuseRegisteredName(registered: readonly RegisteredOrigin[], to: Destination): void {
  for (const { label, origin } of registered) {
    const { host, port } = destinationOf(origin);
    if (host === to.host && port === to.port) throw isRegistered(to, label);
  }
}

function isRegistered(to: Destination, label: string): EgressError {
  return new EgressError(
    'registered',
    `${to.authority} is the address of the registered source '${label}'. Name that source by its label alone`,
  );
}

/** A name that does not exist has no addresses. Any other failure leaves them unknown, and is thrown. */
async function addressesOf(host: string, lookUp: LookUp): Promise<readonly string[]> {
  try {
    return isIP(host) ? [host] : await lookUp(host);
  } catch (error) {
    if (codeOf((error as Error).cause) === 'ENOTFOUND') return [];
    throw error;
  }
}

/** A server that listens on every interface answers at each of this machine's addresses, so they count as one. */
function machineOf(text: string, own: ReadonlySet<string>): string {
  const address = carried(ipaddr.process(text));
  const plain = plainForm(address.toString());
  return ['loopback', 'unspecified'].includes(address.range()) || own.has(plain) ? THIS_MACHINE : plain;
}

/** With no zone, and in one spelling. */
function plainForm(text: string): string {
  return ipaddr.fromByteArray(ipaddr.parse(text).toByteArray()).toString();
}

function ownAddresses(): Set<string> {
  const interfaces = Object.values(networkInterfaces()).flatMap((addresses) => addresses ?? []);
  return new Set(interfaces.map(({ address }) => plainForm(address)));
}
