import { naturalOrder, numberOrder, stringOrder } from '../order';
import type { Duration, Timestamp } from '../values';
import type { Definitions, Overloads } from './overloads';

type Order = (a: never, b: never) => number;

const NUMERIC = ['int', 'uint', 'double'];
const timeOrder = (a: Timestamp | Duration, b: Timestamp | Duration): number => naturalOrder(a.nanos, b.nanos);

const ORDERS: [operands: string, order: Order][] = [
  ...NUMERIC.flatMap((left) => NUMERIC.map((right): [string, Order] => [`${left} ${right}`, numberOrder])),
  ['bool bool', naturalOrder],
  ['string string', stringOrder],
  ['bytes bytes', (a: Uint8Array, b: Uint8Array) => Buffer.compare(a, b)],
  ['timestamp timestamp', timeOrder],
  ['duration duration', timeOrder],
];

function ordering(holds: (order: number) => boolean): Overloads {
  return Object.fromEntries(ORDERS.map(([operands, order]) => [operands, (a: never, b: never) => holds(order(a, b))]));
}

export const ORDERINGS: Definitions = {
  '<': ordering((order) => order < 0),
  '<=': ordering((order) => order <= 0),
  '>': ordering((order) => order > 0),
  '>=': ordering((order) => order >= 0),
};
