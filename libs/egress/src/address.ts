import ipaddr from 'ipaddr.js';

export type Address = ipaddr.IPv4 | ipaddr.IPv6;
export type Range = [Address, number];

const ranges = (...texts: string[]): Range[] => texts.map((text) => ipaddr.parseCIDR(text));

const NEVER = ranges(
  // Link-local, where most clouds serve instance credentials.
  '169.254.0.0/16',
  'fe80::/10',
  // The metadata services of AWS and Google over IPv6, and of Alibaba, Azure and Oracle.
  'fd00:ec2::/32',
  'fd20:ce::254/128',
  '100.100.100.200/32',
  '168.63.129.16/32',
  '192.0.0.192/32',
);
const NAT64 = ranges('64:ff9b::/96');
const GLOBAL_IPV6 = ranges('2000::/3');
const ENDS_IN_IPV4 = ranges('::/96', '::ffff:0:0:0/96', '64:ff9b::/96', '64:ff9b:1::/48');
const SIX_TO_FOUR = ranges('2002::/16');

export function inRanges(address: Address, list: readonly Range[]): boolean {
  return list.some((range) => range[0].kind() === address.kind() && address.match(range));
}

/** The IPv4 address that a translator or tunnel would deliver to, or else the address itself. */
export function carried(address: Address): Address {
  const bytes = address.toByteArray();
  if (inRanges(address, ENDS_IN_IPV4)) return ipaddr.fromByteArray(bytes.slice(12));
  return inRanges(address, SIX_TO_FOUR) ? ipaddr.fromByteArray(bytes.slice(2, 6)) : address;
}

export function isNeverReached(address: Address): boolean {
  return inRanges(address, NEVER) || inRanges(carried(address), NEVER);
}

export function isPublic(address: Address): boolean {
  if (inRanges(address, NAT64)) return isPublic(carried(address));
  return address.range() === 'unicast' && (address.kind() === 'ipv4' || inRanges(address, GLOBAL_IPV6));
}
