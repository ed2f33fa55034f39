import { hash } from 'node:crypto';

/** A number from 0 to below 1. It depends on its labels alone, so the order in which things happen cannot change it. */
export type Draw = (...labels: (string | number)[]) => number;

export function seededDraw(seed: number): Draw {
  return (...labels) => parseInt(hash('sha256', [seed, ...labels].join(' ')).slice(0, 8), 16) / 2 ** 32;
}

export function pick<T>(items: readonly T[], drawn: number): T {
  return items[Math.floor(drawn * items.length)]!;
}
