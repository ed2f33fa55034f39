import { ConditionFailure } from '../condition-failure';
import type { Definitions } from './overloads';

function byteAt(bytes: Uint8Array, index: bigint): bigint {
  const byte = bytes[Number(index)];
  if (byte === undefined) throw new ConditionFailure('index out of range');
  return BigInt(byte);
}

/** Lists, maps and bytes. */
export const COLLECTIONS: Definitions = {
  '+': {
    'list list': (a: unknown[], b: unknown[]) => a.concat(b),
    'bytes bytes': (a: Uint8Array, b: Uint8Array) => Buffer.concat([a, b]),
  },
  size: {
    list: (list: unknown[]) => BigInt(list.length),
    map: (map: Map<unknown, unknown>) => BigInt(map.size),
    bytes: (bytes: Uint8Array) => BigInt(bytes.length),
  },
  at: { 'bytes int': byteAt },
  hex: { bytes: (bytes: Uint8Array) => Buffer.from(bytes).toString('hex') },
  base64: { bytes: (bytes: Uint8Array) => Buffer.from(bytes).toString('base64') },
};
