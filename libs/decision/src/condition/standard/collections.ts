import { ConditionFailure } from '../condition-failure';
import type { Definitions } from './overloads';

function byteAt(bytes: Uint8Array, index: bigint): bigint {
  const byte = bytes[Number(index)];
  if (byte === undefined) throw new ConditionFailure('index out of range');
  return BigInt(byte);
}

function slice(list: unknown[], start: bigint, end: bigint): unknown[] {
  if (start < 0n || end < start || end > list.length) throw new ConditionFailure('index out of range');
  return list.slice(Number(start), Number(end));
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
  slice: { 'list int int': slice },
  reverse: { list: (list: unknown[]) => list.toReversed() },
  flatten: { list: (list: unknown[]) => list.flat() },
  at: { 'bytes int': byteAt },
  hex: { bytes: (bytes: Uint8Array) => Buffer.from(bytes).toString('hex') },
  base64: { bytes: (bytes: Uint8Array) => Buffer.from(bytes).toString('base64') },
};
